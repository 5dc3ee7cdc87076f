// The records that one speculative launch borrows from the race shadows, and the rolling back of its writes from them.
// Their memory is given back at once. A later launch that takes it runs only if this one succeeds.

import { type KernelParam, volume } from "../../../ir/core/kernel.ts";
import { alignUp } from "../../../ir/core/launch-block.ts";
import type { DeviceKernel, Launch, LaunchArgument, LaunchResult } from "../../../runtime/device.ts";
import { GLOBAL_PARAM, type InstrumentedProgram } from "../../instrument/instrumented-program.ts";
import type { DeviceChecker } from "../device-checker.ts";
import { MAX_SERIALS, type RaceShadow } from "../launch/race-shadows.ts";
import type { BoundArgument } from "./bind-arguments.ts";
import { buildRollBack, RECORD_BYTES, type RecordLayout, recordLayoutOf, SERIALS_PER_OWNER } from "./emit/records.ts";
import type { Subject } from "./subject.ts";

const NUMBER_PARAM: KernelParam = { ...GLOBAL_PARAM, kind: "value", sizeBytes: 8, alignBytes: 8 };
const ROLL_BACK_GROUP_ITEMS = 256;

const rollBackKernels = new WeakMap<InstrumentedProgram, Map<string, DeviceKernel>>();

export class UndoLog {
  readonly firstSerial: number;
  /** The size of the largest array of records. */
  largestBytes = 0;
  private readonly program: InstrumentedProgram;
  private readonly records = new Map<BoundArgument, { readonly address: number; readonly layout: RecordLayout }>();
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
    subject: Subject,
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
        const layout = recordLayoutOf(subject, set[0].use.region);
        const scale = layout.strideBytes / layout.unitBytes;
        // A race shadow has a record for each word of the size that it is asked for.
        const shadow = raceShadows.allocate((((end - start) * scale) / RECORD_BYTES) * 4);
        shadows.push(shadow);
        log.largestBytes = Math.max(log.largestBytes, (end - start) * scale);
        const first = Number(shadow.records.allocation.address) + shadow.records.offsetBytes;
        for (const each of set) log.records.set(each, { address: first + (each.address - start) * scale, layout });
      }
    } finally {
      for (const shadow of shadows) shadow.free();
    }
    return log;
  }

  /** 0 if it has none. */
  recordsOf(argument: BoundArgument): number {
    return this.records.get(argument)?.address ?? 0;
  }

  /** `done` is given a result only if that failed. */
  rollBack(done: (failed: LaunchResult | undefined) => void): void {
    const written = [...this.records].filter(([{ use }]) => use.writes);
    const next = (result?: LaunchResult): void => {
      const entry = written.pop();
      const failed = result?.failure === undefined ? undefined : result;
      if (entry && !failed) {
        const [argument, { address, layout }] = entry;
        this.rollBackKernel(layout).launch(this.rollBackLaunch(argument, address, layout), next);
      } else done(failed);
    };
    next();
  }

  private rollBackLaunch({ range, bits }: BoundArgument, records: number, { unitBytes }: RecordLayout): Launch {
    const count = Math.floor(range.sizeBytes / unitBytes);
    const numbers = [bits, records, count, this.firstSerial, this.serialCount].map(
      (value): LaunchArgument => ({ kind: "value", bytes: new Uint8Array(BigUint64Array.of(BigInt(value)).buffer) }),
    );
    return {
      workDim: 1,
      globalSize: [alignUp(count + 1, ROLL_BACK_GROUP_ITEMS), 1, 1],
      globalOffset: [0n, 0n, 0n],
      localSize: [ROLL_BACK_GROUP_ITEMS, 1, 1],
      args: [{ kind: "buffer", memory: range }, ...numbers],
      reachesSharedMemory: true,
    };
  }

  private rollBackKernel(layout: RecordLayout): DeviceKernel {
    const kernels = rollBackKernels.get(this.program) ?? new Map<string, DeviceKernel>();
    const key = `${layout.unitBytes} ${layout.strideBytes}`;
    let kernel = kernels.get(key);
    if (!kernel) {
      const fn = buildRollBack(layout);
      const params = [GLOBAL_PARAM, ...fn.paramTypes.slice(1).map(() => NUMBER_PARAM)];
      kernel = this.program.add({ fn, signature: { name: fn.name, params, attributes: "" } }, fn, [], {});
      rollBackKernels.set(this.program, kernels.set(key, kernel));
    }
    return kernel;
  }
}

/** Arguments can share records only if they are the same bytes on the device too, and their granules coincide. */
function canHaveRecords(set: readonly BoundArgument[]): boolean {
  const [first] = set;
  const { granuleBytes } = first.use.region;
  return set.every(
    ({ use: { region }, address, hostAddress }) =>
      region.kind === "buffer" &&
      region.granuleBytes === granuleBytes &&
      (address - first.address) % granuleBytes === 0 &&
      address - first.address === hostAddress - first.hostAddress,
  );
}
