// The debugger as a tool. It takes launches one at a time, and runs each as a resumable copy of its kernel.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import type { Device, DeviceKernel, DeviceProgram, Launch, LaunchResult } from "../../runtime/device.ts";
import type { Tool } from "../../runtime/observer.ts";
import { defined } from "../../support/assert.ts";
import type { Finding } from "../../support/finding.ts";
import { messageOf } from "../../support/message-of.ts";
import { createChecker } from "../check/checker.ts";
import { withPreRun } from "../check/pre-run.ts";
import type { CheckSettings } from "../check/settings.ts";
import { Tally } from "../report/tally.ts";
import type { Debuggee } from "./evaluator.ts";
import { compileRoutines, type Routines } from "./helpers.ts";
import { CONTROL, FRAME, STATE, WATCH_WORDS, WHY } from "./layout.ts";
import { makeResumable } from "./make-resumable.ts";
import type { Frontend } from "./protocol.ts";
import { Session } from "./session.ts";
import { SourceMap } from "./source-map.ts";
import stopsSource from "./stops.cl?raw";

export interface Checks {
  readonly settings: CheckSettings;
  report(finding: Finding): void;
}

/** With `checks`, each launch is checked first, and the debugger stops where each new error will happen. */
export function createDebugger(frontend: Frontend, checks?: Checks): Tool {
  const engine = new Engine(frontend);
  const wrap = (device: Device): Device => ({
    ...device,
    load: (program) => engine.load(device, program),
    partition: (computeUnits) => wrap(device.partition(computeUnits)),
  });
  const tool = { wrap, observers: [] };
  if (!checks) return tool;
  const seen = new Tally();
  const checker = createChecker({ ...checks.settings, countsBackEdges: true }, (finding) => {
    checks.report(finding);
    if (finding.severity === "error" && finding.stack.length > 0 && seen.add(finding)) engine.findings.push(finding);
  });
  return withPreRun(checker, tool);
}

class Engine {
  /** Those of the next launch. */
  readonly findings: Finding[] = [];
  private readonly frontend: Frontend;
  private routines: Routines | undefined;
  private previous = Promise.resolve();
  private session: Session | undefined;
  private isDetached = false;

  constructor(frontend: Frontend) {
    this.frontend = frontend;
    frontend.onInterrupt(() => this.session?.interrupt());
  }

  load(device: Device, program: CompiledProgram): DeviceProgram | undefined {
    const { module } = program;
    const kernels = [...module.kernels];
    // Each variable must be in its frame at every line.
    const inner = device.load({ ...program, module: { ...module, kernels }, optimise: false });
    if (!inner) return undefined;
    const prepare = (name: string): Debuggee | undefined => {
      const macros = { ...CONTROL, ...FRAME, ...STATE, ...WHY, WATCH_WORDS };
      this.routines ??= compileRoutines(stopsSource, macros, device.info.target);
      try {
        const code = makeResumable(defined(kernels.find(({ signature }) => signature.name === name)), this.routines);
        kernels.push(code.kernel);
        const kernel = inner.kernel(code.kernel.signature.name);
        const map = new SourceMap(code, module);
        return { name, device, program, code, kernel, map, addressOf: defined(inner.addressOf) };
      } catch (error) {
        return void this.frontend.notice(`kernel '${name}' runs without stopping: ${messageOf(error)}`);
      }
    };
    const debuggees = new Map<string, Debuggee | undefined>();
    const launcher =
      (name: string): DeviceKernel["launch"] =>
      (launch, done) => {
        this.previous = this.previous.then(async () => {
          if (!this.isDetached && !debuggees.has(name)) debuggees.set(name, prepare(name));
          const debuggee = this.isDetached ? undefined : debuggees.get(name);
          const findings = this.findings.splice(0);
          if (debuggee) done(await this.debug(debuggee, launch, findings));
          else done(await new Promise((resolve) => inner.kernel(name).launch(launch, resolve)));
        });
      };
    return { ...inner, kernel: (name) => ({ ...inner.kernel(name), launch: launcher(name) }) };
  }

  private async debug(debuggee: Debuggee, launch: Launch, findings: readonly Finding[]): Promise<LaunchResult> {
    const startNanoseconds = nowNanoseconds();
    let failure: string | undefined;
    try {
      this.session = new Session(debuggee, launch, findings);
      await this.session.run(this.frontend);
    } catch (error) {
      failure = messageOf(error);
    }
    const text = Uint8Array.from(this.session?.machine.output.flatMap((part) => [...part]) ?? []);
    this.isDetached = this.session?.isDetached ?? false;
    this.session = undefined;
    return { failure, output: { text, isTruncated: false }, startNanoseconds, endNanoseconds: nowNanoseconds() };
  }
}
