// The records that one speculative launch borrows from the race shadows, and the rolling back of its writes from them.
// Their memory is given back at once. A later launch that takes it runs only if this one succeeds.

import { type KernelParam, volume } from "../../../ir/core/kernel.ts";
import type { DeviceKernel, Launch, LaunchArgument, LaunchResult } from "../../../runtime/device.ts";
import { GLOBAL_PARAM, type InstrumentedProgram } from "../../instrument/instrumented-program.ts";
import type { DeviceChecker } from "../device-checker.ts";
import { MAX_SERIALS, type RaceShadow } from "../launch/race-shadows.ts";
import type { BoundArgument } from "./bind-arguments.ts";
import { buildRollBack, RECORD_BYTES, SERIALS_PER_OWNER } from "./records.ts";

const NUMBER_PARAM: KernelParam = { ...GLOBAL_PARAM, kind: "value", sizeBytes: 8, alignBytes: 8 };
const ROLL_BACK_GROUP_ITEMS = 256;

const rollBackKernels = new WeakMap<InstrumentedProgram, DeviceKernel>();

export class UndoLog {
  readonly firstSerial: number;
  /** The size of the largest array of records. */
  largestBytes = 0;
  private readonly program: InstrumentedProgram;
  private readonly addresses = new Map<BoundArgument, number>();
  private readonly serialCount: number;

  private constructor(program: InstrumentedProgram, firstSerial: number, serialCount: number) {
    this.serialCount = serialCount;
    this.program = program;
    this.firstSerial = firstSerial;
  }

  /**
   * Each set of arguments that overlap gets one array of records. Undefined if some cannot have any. Throws if there is
   * no room.
   */
  static open(
    program: InstrumentedProgram,
    { memory: { raceShadows } }: DeviceChecker,
    launch: Launch,
    sets: readonly (readonly BoundArgument[])[],
  ): UndoLog | undefined {
    if (sets.length === 0) return new UndoLog(program, 0, 0);
    const owners = volume(launch.globalSize) + 1;
    if ((owners + 1) * SERIALS_PER_OWNER > MAX_SERIALS || !sets.every(canHaveRecords)) return undefined;
    const firstOwner = raceShadows.takeSerials(owners, Math.log2(SERIALS_PER_OWNER));
    const log = new UndoLog(program, firstOwner * SERIALS_PER_OWNER, owners * SERIALS_PER_OWNER);
    const shadows: RaceShadow[] = [];
    try {
      for (const set of sets) {
        let [start, end] = [Infinity, 0];
        for (const { address, range } of set)
          [start, end] = [Math.min(start, address), Math.max(end, address + range.sizeBytes)];
        const shadow = raceShadows.allocate(end - start);
        shadows.push(shadow);
        log.largestBytes = Math.max(log.largestBytes, ((end - start) / 4) * RECORD_BYTES);
        const first = Number(shadow.records.allocation.address) + shadow.records.offsetBytes;
        for (const each of set) log.addresses.set(each, first + ((each.address - start) / 4) * RECORD_BYTES);
      }
    } finally {
      for (const shadow of shadows) shadow.free();
    }
    return log;
  }

  /** 0 if it has none. */
  recordsOf(argument: BoundArgument): number {
    return this.addresses.get(argument) ?? 0;
  }

  /** `done` is given a result only if that failed. */
  rollBack(done: (failed: LaunchResult | undefined) => void): void {
    const written = [...this.addresses].filter(([{ use, range }]) => use.writes && range.sizeBytes > 0);
    const next = (result?: LaunchResult): void => {
      const entry = written.pop();
      const failed = result?.failure === undefined ? undefined : result;
      if (entry && !failed) this.rollBackKernel().launch(this.rollBackLaunch(...entry), next);
      else done(failed);
    };
    next();
  }

  private rollBackLaunch({ range, bits }: BoundArgument, records: number): Launch {
    const numbers = [bits, records, range.sizeBytes, this.firstSerial, this.serialCount].map(
      (value): LaunchArgument => ({ kind: "value", bytes: new Uint8Array(BigUint64Array.of(BigInt(value)).buffer) }),
    );
    const words = Math.ceil(range.sizeBytes / 4);
    return {
      workDim: 1,
      globalSize: [Math.ceil(words / ROLL_BACK_GROUP_ITEMS) * ROLL_BACK_GROUP_ITEMS, 1, 1],
      globalOffset: [0n, 0n, 0n],
      localSize: [ROLL_BACK_GROUP_ITEMS, 1, 1],
      args: [{ kind: "buffer", memory: range }, ...numbers],
      reachesSharedMemory: true,
    };
  }

  private rollBackKernel(): DeviceKernel {
    let kernel = rollBackKernels.get(this.program);
    if (!kernel) {
      const fn = buildRollBack();
      const params = [GLOBAL_PARAM, ...fn.paramTypes.slice(1).map(() => NUMBER_PARAM)];
      kernel = this.program.add({ fn, signature: { name: fn.name, params, attributes: "" } }, fn, [], {});
      rollBackKernels.set(this.program, kernel);
    }
    return kernel;
  }
}

/** Records are for whole words of buffers, which must be where the host has them if two are to be told to overlap. */
function canHaveRecords(set: readonly BoundArgument[]): boolean {
  const shift = set[0].hostAddress - set[0].address;
  return set.every(
    ({ use, address, hostAddress }) =>
      use.region.kind === "buffer" && address % 4 === 0 && hostAddress - address === shift,
  );
}
