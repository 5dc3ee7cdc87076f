// `__builtin_memcpy` and the other functions of <string.h>, between any address spaces.
//
// They are built as IR in the caller, not written in the library, because the checker does not
// instrument library code and must see each byte that they touch.

import { constant, integerValue, type Value } from "../../ir/core/module.ts";
import type { Access } from "../../ir/core/ops.ts";
import { I8, I32, I64, PTR, VOID } from "../../ir/core/types.ts";
import { type Call, defineBuiltins, type Lowering } from "../table.ts";
import { spaceOf } from "../types.ts";

/** Up to this constant size, a copy or a clear is one instruction, which lets its variables stay in registers. */
const MAX_BLOCK_BYTES = 4096n;

function accessTo(call: Call, argument: number): Access {
  return { space: spaceOf(call.argTypes[argument]), alignBytes: 1 };
}

function byteAddress({ build, args }: Call, argument: number, index: Value): Value {
  return build.emit("ptradd", PTR, [args[argument], index], { scaleBytes: 1 });
}

function loadByte(call: Call, argument: number, index: Value): Value {
  return call.build.load(I8, byteAddress(call, argument, index), accessTo(call, argument));
}

function storeByte(call: Call, index: Value, byte: Value): undefined {
  call.build.store(byteAddress(call, 0, index), byte, accessTo(call, 0));
}

/** Runs `body` for each index below `count`, or until it gives a true condition. Returns the index at which it stopped. */
function forEachIndex({ build }: Call, count: Value, body: (index: Value) => Value | undefined): Value {
  const [header, inside, end] = [build.newBlock([I64]), build.newBlock(), build.newBlock()];
  const [index] = header.params;
  build.jump(header, [constant(I64, 0)]);
  build.block = header;
  build.branch(build.op("ult", index, count), inside, end);
  build.block = inside;
  const stops = body(index);
  const next = build.op("add", index, 1);
  if (stops) build.branch(stops, end, { to: header, args: [next] });
  else build.jump(header, [next]);
  build.block = end;
  return index;
}

function blockSize(count: Value): number | undefined {
  const bytes = integerValue(count);
  return bytes !== undefined && bytes > 0n && bytes <= MAX_BLOCK_BYTES ? Number(bytes) : undefined;
}

const copy: Lowering = (call) => {
  const [to, from, count] = call.args;
  const sizeBytes = blockSize(count);
  if (sizeBytes)
    call.build.emit("copy", VOID, [to, from], { sizeBytes, to: accessTo(call, 0), from: accessTo(call, 1) });
  else forEachIndex(call, count, (index) => storeByte(call, index, loadByte(call, 1, index)));
  return to;
};

/** Copies backwards when the destination is above the source, so that an overlap is read before it is written. */
const move: Lowering = (call) => {
  const { build } = call;
  const [to, from, count] = call.args;
  const [toAddress, fromAddress] = [to, from].map((pointer, index) => {
    const space = spaceOf(call.argTypes[index]);
    const needsCast = space !== "generic" && space !== "constant" && spaceOf(call.argTypes[1 - index]) === "generic";
    return needsCast ? build.emit("spaceCast", PTR, [pointer], { from: space, to: "generic" }) : pointer;
  });
  const isBackwards = build.op("ult", fromAddress, toAddress);
  forEachIndex(call, count, (step) => {
    const index = build.select(isBackwards, build.op("sub", build.op("sub", count, 1), step), step);
    return storeByte(call, index, loadByte(call, 1, index));
  });
  return to;
};

function fill(call: Call, byte: Value, count: Value): Value {
  const { build, args } = call;
  const sizeBytes = integerValue(byte) === 0n ? blockSize(count) : undefined;
  if (sizeBytes) build.emit("clear", VOID, [args[0]], { sizeBytes, to: accessTo(call, 0) });
  else forEachIndex(call, count, (index) => storeByte(call, index, build.resize(byte, I8, false)));
  return args[0];
}

const unbounded = (): Value => constant(I64, -1);

/** The difference of the first bytes that differ. A comparison of strings also ends at a NUL. */
function compare(endsAtNul: boolean): Lowering {
  return (call) => {
    const { build } = call;
    const count = call.args[2] ?? unbounded();
    const stop = forEachIndex(call, count, (index) => {
      const byte = loadByte(call, 0, index);
      const differs = build.op("ne", byte, loadByte(call, 1, index));
      return endsAtNul ? build.op("or", differs, build.op("eq", byte, 0)) : differs;
    });
    const [stopped, end] = [build.newBlock(), build.newBlock([I32])];
    build.branch(build.op("ult", stop, count), stopped, { to: end, args: [constant(I32, 0)] });
    build.block = stopped;
    const [a, b] = [0, 1].map((argument) => build.convert("zext", loadByte(call, argument, stop), I32));
    build.jump(end, [build.op("sub", a, b)]);
    build.block = end;
    return end.params[0];
  };
}

const find: Lowering = (call) => {
  const { build } = call;
  const [, wanted, count] = call.args;
  const byte = build.resize(wanted, I8, false);
  const stop = forEachIndex(call, count, (index) => build.op("eq", loadByte(call, 0, index), byte));
  return build.select(build.op("ult", stop, count), byteAddress(call, 0, stop), constant(PTR, 0));
};

const COPY = ["void*(void*, const void*, ulong)"];
const FILL = ["void*(void*, int, ulong)"];
const set: Lowering = (call) => fill(call, call.args[1], call.args[2]);

export const clangMemoryBuiltins = defineBuiltins({
  __builtin_memcpy: { forms: COPY, lower: copy },
  __builtin_memcpy_inline: { forms: COPY, lower: copy },
  __builtin_memmove: { forms: COPY, lower: move },
  __builtin_mempcpy: {
    forms: COPY,
    lower(call) {
      copy(call);
      return byteAddress(call, 0, call.args[2]);
    },
  },
  __builtin_bcopy: {
    forms: ["void(const void*, void*, ulong)"],
    lower(call) {
      const swapped = <T>([from, to, count]: readonly T[]): T[] => [to, from, count];
      return move({ ...call, args: swapped(call.args), argTypes: swapped(call.argTypes) });
    },
  },
  __builtin_memset: { forms: FILL, lower: set },
  __builtin_memset_inline: { forms: FILL, lower: set },
  __builtin_bzero: { forms: ["void(void*, ulong)"], lower: (call) => fill(call, constant(I32, 0), call.args[1]) },
  __builtin_memchr: { forms: ["void*(const void*, int, ulong)"], lower: find },
  __builtin_memcmp: { forms: ["int(const void*, const void*, ulong)"], lower: compare(false) },
  __builtin_bcmp: { forms: ["int(const void*, const void*, ulong)"], lower: compare(false) },
  __builtin_strcmp: { forms: ["int(const char*, const char*)"], lower: compare(true) },
  __builtin_strncmp: { forms: ["int(const char*, const char*, ulong)"], lower: compare(true) },
  __builtin_strlen: {
    forms: ["ulong(const char*)"],
    lower: (call) => forEachIndex(call, unbounded(), (index) => call.build.op("eq", loadByte(call, 0, index), 0)),
  },
});
