// The debugger as a tool. It takes launches one at a time, and runs each under the scheduler in runtime/.

import type { PrintfOutput } from "../../builtins/printf/format.ts";
import { displayName } from "../../ir/core/kernel.ts";
import type { Kernel } from "../../ir/core/module.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import type { Command } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import { type DeviceKernel, failureOf, type Launch, type LaunchResult } from "../../runtime/device.ts";
import type { Observer, Tool } from "../../runtime/observer.ts";
import { defined } from "../../support/assert.ts";
import type { Finding } from "../../support/finding.ts";
import { messageOf } from "../../support/message-of.ts";
import { createChecker } from "../check/checker.ts";
import { LaunchFilter, type LaunchSelection } from "../check/launch-filter.ts";
import { withPreRun } from "../check/pre-run.ts";
import type { CheckSettings } from "../check/settings.ts";
import { type InstrumentedProgram, interceptLaunches } from "../instrument/instrumented-program.ts";
import { withoutHostMemory, writableMemory } from "../instrument/memory.ts";
import { Tally } from "../report/tally.ts";
import { Debuggee } from "./engine/debuggee.ts";
import { type DebuggedLaunch, LaunchDebugger } from "./engine/launch-debugger.ts";
import type { Frontend } from "./protocol.ts";

export interface Checks {
  readonly settings: CheckSettings;
  report(finding: Finding): void;
}

/**
 * With `checks`, each launch is checked first, and the debugger stops where each new error will happen.
 * Launches outside the selection do not stop at all.
 */
export function createDebugger(
  frontend: Frontend,
  checks?: Checks,
  selection: LaunchSelection = checks?.settings ?? {},
): Tool {
  const filter = new LaunchFilter(selection);
  const engine = new Engine(frontend, filter);
  const tool: Tool = {
    wrap: (device) =>
      interceptLaunches(withoutHostMemory(device), (program, source, plain) =>
        engine.intercept(program, source, plain),
      ),
    observers: [filter, engine],
  };
  if (!checks) return tool;
  const seen = new Tally();
  const checker = createChecker({ ...checks.settings, countsBackEdges: true }, (finding) => {
    checks.report(finding);
    if (finding.severity === "error" && finding.stack.length > 0 && seen.add(finding)) engine.findings.push(finding);
  });
  return withPreRun(checker, tool, (command) => filter.selects(command));
}

class Engine implements Observer {
  /** The findings of the next launch. */
  readonly findings: Finding[] = [];
  private readonly frontend: Frontend;
  private readonly filter: LaunchFilter;
  private readonly selected = new WeakMap<Launch, Pick<DebuggedLaunch, "number" | "writable">>();
  private previous = Promise.resolve();
  private current: LaunchDebugger | undefined;
  private isDetached = false;
  private hitsToIgnore = 0;

  constructor(frontend: Frontend, filter: LaunchFilter) {
    this.frontend = frontend;
    this.filter = filter;
    frontend.onInterrupt(() => this.current?.interrupt());
  }

  starting(task: Task, command: Command): void {
    if (command.kind !== "launch" || !this.filter.selects(command)) return;
    this.selected.set(command.launch, {
      number: defined(this.filter.numberOf(command)),
      writable: writableMemory(task, command),
    });
  }

  intercept(program: InstrumentedProgram, source: Kernel, plain: DeviceKernel): DeviceKernel["launch"] {
    let prepared: { readonly debuggee: Debuggee | undefined } | undefined;
    const run = (launch: Launch): Promise<LaunchResult> => {
      const findings = this.findings.splice(0);
      const selected = this.isDetached ? undefined : this.selected.get(launch);
      if (selected) prepared ??= { debuggee: this.prepare(program, source) };
      if (selected && prepared?.debuggee) return this.debug(prepared.debuggee, { ...selected, launch, findings });
      return new Promise((resolve) => plain.launch(launch, resolve));
    };
    return (launch, done) => {
      this.previous = this.previous.then(async () =>
        done(await run(launch).catch((error) => failed(failureOf(error)))),
      );
    };
  }

  private prepare(program: InstrumentedProgram, source: Kernel): Debuggee | undefined {
    try {
      return new Debuggee(program, source);
    } catch (error) {
      return void this.frontend.notice(
        `kernel '${displayName(source.signature)}' runs without stopping: ${messageOf(error)}`,
      );
    }
  }

  private async debug(debuggee: Debuggee, launch: DebuggedLaunch): Promise<LaunchResult> {
    const startNanoseconds = nowNanoseconds();
    const current = new LaunchDebugger(debuggee, launch, this.hitsToIgnore);
    this.current = current;
    const failure = await current.run(this.frontend).then(() => undefined, messageOf);
    this.current = undefined;
    this.isDetached = current.isDetached;
    this.hitsToIgnore = current.hitsToIgnore;
    return { failure, output: joinOutput(current.machine.output), startNanoseconds, endNanoseconds: nowNanoseconds() };
  }
}

function failed(failure: string): LaunchResult {
  return { failure, startNanoseconds: nowNanoseconds(), endNanoseconds: nowNanoseconds() };
}

function joinOutput(parts: readonly PrintfOutput[]): PrintfOutput {
  return {
    text: Uint8Array.from(parts.flatMap(({ text }) => [...text])),
    isTruncated: parts.some(({ isTruncated }) => isTruncated),
  };
}
