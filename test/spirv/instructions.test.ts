// What DPC++ or a hand-written module may hold, but clang's OpenCL C does not produce.

import { describe, expect, test } from "vitest";
import { findings } from "../support/run-kernel.ts";
import { CHECKED, NATIVE, UNOPTIMISED } from "../support/tiers.ts";
import { buildIl, kernelModule } from "./tools.ts";

/** Stores each id, sign-extended, in the next element of `out`. */
const put = (...ids) =>
  ids.map((id, at) => `%put${at} = OpSConvert %long ${id}\nOpStore %out${at} %put${at}`).join("\n");

describe.each([NATIVE, UNOPTIMISED, CHECKED])("$name", (tier) => {
  async function expectResults(parts, expected, { specialisation, ...setup } = {}) {
    const program = buildIl(kernelModule(parts), { tier, specialisation });
    const out = new BigInt64Array(8);
    findings.length = 0;
    await program.run({ args: [out], ...setup });
    program.release();
    expect(Array.from(out.subarray(0, expected.length), Number)).toEqual(expected);
    expect(findings).toEqual([]);
  }

  test("a remainder takes the dividend's sign, and a modulo the divisor's", () =>
    expectResults(
      {
        globals: "%f7 = OpConstant %float -7\n%f3 = OpConstant %float 3",
        code: `%m7 = OpSNegate %int %c7
          %m3 = OpSNegate %int %c3
          %a = OpSRem %int %m7 %c3
          %b = OpSMod %int %m7 %c3
          %c = OpSMod %int %c7 %m3
          %d = OpSMod %int %c6 %m3
          %fe = OpFRem %float %f7 %f3
          %ff = OpFMod %float %f7 %f3
          %e = OpConvertFToS %int %fe
          %f = OpConvertFToS %int %ff
          ${put("%a", "%b", "%c", "%d", "%e", "%f")}`,
      },
      [-1, 2, -2, 0, -1, 2],
    ));

  test("integers of odd widths wrap, compare and are stored in their own bytes", () =>
    expectResults(
      {
        globals: `%i3 = OpTypeInt 3 0
          %i24 = OpTypeInt 24 0
          %global_i24 = OpTypePointer CrossWorkgroup %i24
          %ones = OpConstant %long 0xffffffffffffffff`,
        code: `%three = OpUConvert %i3 %c3
          %six = OpIAdd %i3 %three %three
          %nine = OpIAdd %i3 %six %three
          %less = OpSLessThan %bool %six %three
          %flag = OpSelect %int %less %c1 %c0
          ${put("%six", "%nine", "%flag")}
          OpStore %out3 %ones
          %narrow = OpBitcast %global_i24 %out3
          %old = OpLoad %i24 %narrow
          %new = OpIAdd %i24 %old %old
          OpStore %narrow %new`,
      },
      [-2, 1, 1, -2],
    ));

  test("struct values pass through calls and through phis that exchange them", () =>
    expectResults(
      {
        globals: `%pair = OpTypeStruct %char %int
          %make = OpTypeFunction %pair %int
          %none = OpConstantNull %pair`,
        functions: `%wrap = OpFunction %pair None %make
          %x = OpFunctionParameter %int
          %start = OpLabel
          %made = OpCompositeInsert %pair %x %none 1
          OpReturnValue %made
          OpFunctionEnd`,
        code: `%first = OpFunctionCall %pair %wrap %c4
          %second = OpFunctionCall %pair %wrap %c9
          OpBranch %loop
          %end = OpLabel
          %ra = OpCompositeExtract %int %a 1
          %rb = OpCompositeExtract %int %b 1
          ${put("%ra", "%rb")}
          OpBranch %last
          %loop = OpLabel
          %a = OpPhi %pair %first %entry %b %loop
          %b = OpPhi %pair %second %entry %a %loop
          %i = OpPhi %int %c0 %entry %next %loop
          %next = OpIAdd %int %i %c1
          %more = OpULessThan %bool %next %c4
          OpBranchConditional %more %loop %end
          %last = OpLabel`,
      },
      [9, 4],
    ));

  test("shifts and masks that stand for extensions", () =>
    expectResults(
      {
        globals: `%x = OpConstant %long 0x12345678fffffffe
          %five = OpConstant %long 0x500000000
          %mask = OpConstant %long 0xffffffff
          ${[30, 32, 33].map((count) => `%n${count} = OpConstant %long ${count}`).join("\n")}`,
        code: `%up = OpShiftLeftLogical %long %x %n32
          %further = OpShiftLeftLogical %long %x %n33
          %sum = OpIAdd %long %up %five
          %a = OpShiftRightArithmetic %long %up %n32
          %b = OpShiftRightArithmetic %long %sum %n30
          %c = OpShiftRightArithmetic %long %further %n32
          %d = OpBitwiseAnd %long %x %mask
          ${put("%a", "%b", "%c", "%d")}`,
      },
      [-2, 12, -4, 2 ** 32 - 2],
    ));

  test("carries and wide products", () =>
    expectResults(
      {
        globals: "%two = OpTypeStruct %int %int\n%max = OpConstant %int 0xffffffff",
        code: `%s = OpIAddCarry %two %max %c3
          %d = OpISubBorrow %two %c1 %c3
          %u = OpUMulExtended %two %max %c4
          %m = OpSMulExtended %two %max %c4
          ${["s", "d", "u", "m"].map((id) => `%${id}0 = OpCompositeExtract %int %${id} 0\n%${id}1 = OpCompositeExtract %int %${id} 1`).join("\n")}
          ${put("%s0", "%s1", "%d0", "%d1", "%u0", "%u1", "%m0", "%m1")}`,
      },
      [2, 1, -2, 1, -4, 3, -4, -1],
    ));

  test("a built-in variable in global storage is read through casts, and at a computed index", () =>
    expectResults(
      {
        decorations: "OpDecorate %size BuiltIn GlobalOffset",
        globals: `%long3 = OpTypeVector %long 3
          %global_long3 = OpTypePointer CrossWorkgroup %long3
          %global_char = OpTypePointer CrossWorkgroup %char
          %size = OpVariable %global_long3 CrossWorkgroup
          %bytes = OpSpecConstantOp %global_char Bitcast %size
          %second = OpSpecConstantOp %global_char PtrAccessChain %bytes %c8`,
        code: `%y = OpBitcast %global_long %second
          %a = OpLoad %long %y
          %zero = OpLoad %long %out7
          %at = OpPtrAccessChain %global_long %y %zero
          %after = OpPtrAccessChain %global_long %at %c1
          %b = OpLoad %long %after
          OpStore %out0 %a
          OpStore %out1 %b`,
      },
      [6, 7],
      { global: [1, 1, 1], globalOffset: [5, 6, 7] },
    ));

  test("specialisation constants size arrays and fill initialisers", () =>
    expectResults(
      {
        decorations: "OpDecorate %n SpecId 1\nOpDecorate %on SpecId 2\nOpDecorate %kept SpecId 3",
        globals: `%n = OpSpecConstant %int 2
          %on = OpSpecConstantTrue %bool
          %kept = OpSpecConstant %int 8
          %twice = OpSpecConstantOp %int IMul %n %c2
          %row = OpTypeArray %char %twice
          %global_row = OpTypePointer CrossWorkgroup %row
          %global_int = OpTypePointer CrossWorkgroup %int
          %global_pointer = OpTypePointer CrossWorkgroup %global_int
          %value = OpVariable %global_int CrossWorkgroup %twice
          %pointer = OpVariable %global_pointer CrossWorkgroup %value`,
        code: `%rows = OpBitcast %global_row %out
          %row1 = OpPtrAccessChain %global_row %rows %c1
          %end = OpBitcast %global_long %row1
          %length = OpPtrDiff %int %end %out
          %flag = OpSelect %int %on %c1 %c0
          %to = OpLoad %global_int %pointer
          %stored = OpLoad %int %to
          ${put("%length", "%flag", "%kept", "%stored")}`,
      },
      [3, 0, 8, 24],
      {
        specialisation: new Map([
          [1, 12n],
          [2, 0n],
        ]),
      },
    ));

  test("work-group instructions take narrow integers and every operator", () =>
    expectResults(
      {
        decorations: "OpDecorate %id BuiltIn LocalInvocationIndex",
        globals: "%input = OpTypePointer Input %long\n%id = OpVariable %input Input",
        code: `%own = OpLoad %long %id
          %low = OpUConvert %char %own
          %one = OpUConvert %char %c1
          %x = OpIAdd %char %low %one
          %product = OpGroupIMulKHR %char %c2 Reduce %x
          %parity = OpGroupBitwiseXorKHR %char %c2 InclusiveScan %x
          %least = OpGroupSMin %char %c2 ExclusiveScan %x
          %third = OpGroupBroadcast %char %c2 %x %c2
          %below = OpSubgroupShuffleUpINTEL %char %one %x %c2
          %isLast = OpIEqual %bool %low %third
          OpBranchConditional %isLast %write %done
          %write = OpLabel
          ${put("%product", "%parity", "%least", "%third", "%below")}
          OpBranch %done
          %done = OpLabel`,
      },
      [24, 4, 1, 3, 2],
      { global: 4, local: 4 },
    ));

  test("a mangled import is the built-in of that name and sign", () =>
    expectResults(
      {
        decorations: `OpDecorate %smax LinkageAttributes "_Z3maxii" Import
          OpDecorate %umax LinkageAttributes "_Z3maxjj" Import
          OpDecorate %unused LinkageAttributes "llvm.tanh.f32" Import`,
        globals: "%binary = OpTypeFunction %int %int %int",
        functions: ["smax", "umax", "unused"]
          .map(
            (id) =>
              `%${id} = OpFunction %int None %binary\n%${id}a = OpFunctionParameter %int\n%${id}b = OpFunctionParameter %int\nOpFunctionEnd`,
          )
          .join("\n"),
        code: `%m = OpSNegate %int %c5
          %a = OpFunctionCall %int %smax %m %c2
          %b = OpFunctionCall %int %umax %m %c2
          ${put("%a", "%b")}`,
      },
      [2, -5],
    ));
});
