// Asks a worker thread which kernels vectorise. That takes the whole optimiser, which for a huge
// kernel needs more time and memory than the thread that answers the editor can spare.

import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { DIST_FOLDER } from "../../launcher/dist-folder.ts";
import { messageOf } from "../../support/message-of.ts";
import { hasErrors } from "../../tools/lsp/analyse.ts";
import { kernelsOf } from "../../tools/lsp/outline.ts";
import type { Unit } from "./workspace.ts";

export interface RemarkRequest {
  readonly name: string;
  readonly text: string;
  readonly options: string;
  /** By the path that the preprocessor asks for. */
  readonly headers: ReadonlyMap<string, string | undefined>;
  readonly kernelNames: readonly string[];
}

/** By kernel name. */
export type Remarks = ReadonlyMap<string, string>;

const MAX_SECONDS = 30;
const MAX_HEAP_MEGABYTES = 2048;

export class RemarkCompiler {
  private worker: Worker | undefined;
  private readonly results = new WeakMap<Unit, Promise<Remarks>>();
  /** The unit that was last asked about, by the name of its source. */
  private readonly latest = new Map<string, Unit>();
  private queue: Promise<unknown> = Promise.resolve();

  /** Empty if the unit has errors, or was edited again before its turn came. */
  remarksOn(unit: Unit): Promise<Remarks> {
    const { analysis } = unit;
    if (hasErrors(analysis) || kernelsOf(analysis).length === 0) return Promise.resolve(new Map());
    let result = this.results.get(unit);
    if (!result) {
      this.latest.set(analysis.main.name, unit);
      result = this.queue.then(() => (this.latest.get(analysis.main.name) === unit ? this.compile(unit) : new Map()));
      this.results.set(unit, result);
      this.queue = result;
    }
    return result;
  }

  private async compile({ analysis, project, probes }: Unit): Promise<Remarks> {
    const { name, text } = analysis.main;
    this.latest.delete(name);
    const headers = new Map(Array.from(probes, ([path, probe]) => [path, probe.text]));
    const kernelNames = kernelsOf(analysis).map((kernel) => kernel.name);
    this.worker ??= new Worker(join(DIST_FOLDER, "lsp-worker.js"), {
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MEGABYTES },
    });
    const { worker } = this;
    try {
      worker.postMessage({ name, text, options: project.buildOptions, headers, kernelNames } satisfies RemarkRequest);
      const [remarks] = await once(worker, "message", { signal: AbortSignal.timeout(1000 * MAX_SECONDS) });
      return remarks;
    } catch (error) {
      this.worker = undefined;
      void worker.terminate();
      const isLate = error instanceof Error && error.name === "AbortError";
      const reason = isLate ? `compiling takes over ${MAX_SECONDS} s` : messageOf(error);
      return new Map(kernelNames.map((kernel) => [kernel, `not compiled: ${reason}`]));
    }
  }
}
