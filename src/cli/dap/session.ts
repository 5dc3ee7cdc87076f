// A session of the Debug Adapter Protocol, as a front end of the debugger.

import type { ChildProcess } from "node:child_process";
import {
  BreakpointEvent,
  DebugSession,
  Event,
  ExitedEvent,
  InitializedEvent,
  OutputEvent,
  TerminatedEvent,
} from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { statusOf } from "../../launcher/host-program.ts";
import { CHECK_OPTIONS } from "../../platform/check-options.ts";
import type { Settings } from "../../platform/options.ts";
import { messageOf } from "../../support/message-of.ts";
import type { Inspector, Resume, Stop, StopReason } from "../../tools/debug/protocol.ts";
import { prepareTarget } from "../debug-target.ts";
import { Documents } from "./documents.ts";
import { AdapterStop, type WatchTarget } from "./stop.ts";

interface LaunchArguments {
  readonly program?: string;
  readonly args?: readonly string[];
  readonly cwd?: string;
  readonly stopOnEntry?: boolean;
  readonly check?: boolean;
  readonly noDebug?: boolean;
  /** As `--kernel` and `--launch`. */
  readonly kernel?: string;
  readonly launch?: string | number;
}

type Motion = Pick<Resume, "action" | "isReverse">;

const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsConditionalBreakpoints: true,
  supportsEvaluateForHovers: true,
  supportsFunctionBreakpoints: true,
  supportsDataBreakpoints: true,
  supportsStepBack: true,
  supportsValueFormattingOptions: true,
};
const REASONS: Readonly<Record<StopReason, string>> = {
  launch: "entry",
  step: "step",
  barrier: "step",
  finished: "step",
  breakpoint: "breakpoint",
  watchpoint: "data breakpoint",
  finding: "exception",
  interrupt: "pause",
  "no history": "step",
};
const MOTIONS: Readonly<Record<string, Motion>> = {
  continue: { action: "continue" },
  next: { action: "next" },
  stepIn: { action: "step" },
  stepOut: { action: "finish" },
  stepBack: { action: "next", isReverse: true },
  reverseContinue: { action: "continue", isReverse: true },
};

export class AdapterSession extends DebugSession {
  private readonly settings: Settings;
  private readonly documents = new Documents();
  private readonly configured: Promise<void>;
  private configurationDone = (): void => {};
  private interrupt = (): void => {};
  private current: { readonly view: AdapterStop; resume(resume: Resume): void } | undefined;
  private threads: DebugProtocol.Thread[] = [{ id: 1, name: "kernels" }];
  /** The ids of the watchpoints of this launch. */
  private watchIds: number[] = [];
  private child: ChildProcess | undefined;
  private stopsOnEntry = false;
  private wantsPause = false;
  private isStepping = false;

  constructor(settings: Settings) {
    super();
    this.settings = settings;
    this.configured = new Promise((resolve) => {
      this.configurationDone = resolve;
    });
  }

  /** Every request is answered here, so that any failure becomes a message for the user. */
  protected override dispatchRequest(request: DebugProtocol.Request): void {
    const { seq, command } = request;
    const response = { type: "response", seq: 0, request_seq: seq, command };
    this.answer(request).then(
      (body) => {
        this.sendResponse({ ...response, success: true, body });
        if (command === "initialize") this.sendEvent(new InitializedEvent());
        if (command === "disconnect") this.shutdown();
      },
      (error) => this.sendResponse({ ...response, success: false, message: messageOf(error) }),
    );
  }

  override shutdown(): void {
    this.child?.kill("SIGKILL");
    super.shutdown();
  }

  private async answer({ command, arguments: args = {} }: DebugProtocol.Request): Promise<unknown> {
    if (Object.hasOwn(MOTIONS, command)) return this.resume(MOTIONS[command], args.threadId);
    switch (command) {
      case "initialize":
        if (args.linesStartAt1 === false) throw new Error("lines must be numbered from 1");
        return CAPABILITIES;
      case "launch":
        return this.launch(args);
      case "configurationDone":
        return this.configurationDone();
      case "setBreakpoints":
      case "setFunctionBreakpoints":
        // A running launch gets them at a stop that the user does not see.
        if (!this.current && !this.isStepping) this.interrupt();
        return { breakpoints: this.documents[command](args) };
      case "dataBreakpointInfo":
        return this.view.dataBreakpointInfo(args);
      case "setDataBreakpoints":
        return { breakpoints: await this.setDataBreakpoints(args) };
      case "pause":
        this.wantsPause = !this.current;
        return this.wantsPause ? this.interrupt() : undefined;
      case "threads":
        return { threads: this.threads };
      case "stackTrace":
        return { stackFrames: await this.view.stackTrace(args.threadId, this.documents) };
      case "scopes":
        return { scopes: this.view.scopes(args.frameId) };
      case "variables":
        return { variables: await this.view.variables(args) };
      case "evaluate":
        return this.view.evaluate(args);
      case "source":
        return { content: this.documents.textOf(args.sourceReference) ?? "" };
      case "setExceptionBreakpoints":
      case "disconnect":
        return undefined;
      default:
        throw new Error(`'${command}' is not supported`);
    }
  }

  private get view(): AdapterStop {
    if (!this.current) throw new Error("no kernel is stopped");
    return this.current.view;
  }

  private async setDataBreakpoints({
    breakpoints,
  }: DebugProtocol.SetDataBreakpointsArguments): Promise<DebugProtocol.Breakpoint[]> {
    const inspector = this.current?.view.inspector;
    for (const id of this.watchIds.splice(0)) await inspector?.unwatch(id);
    const results: DebugProtocol.Breakpoint[] = [];
    for (const { dataId } of breakpoints) {
      const id = this.documents.nextId();
      try {
        const { workItem, frame, expression }: WatchTarget = JSON.parse(dataId);
        await this.view.inspector.watch(workItem, frame, expression, id);
        this.watchIds.push(id);
        results.push({ id, verified: true });
      } catch (error) {
        results.push({ id, verified: false, message: messageOf(error) });
      }
    }
    return results;
  }

  private async launch(configuration: LaunchArguments): Promise<void> {
    const { program, args = [], cwd, stopOnEntry = false, check = true, noDebug = false } = configuration;
    if (!program) throw new Error("the configuration needs a 'program': an OpenCL program, or a .sim file");
    if (cwd) process.chdir(cwd);
    for (const name of ["kernel", "launch"] as const) {
      if (configuration[name] !== undefined) process.env[CHECK_OPTIONS[name].variable] = String(configuration[name]);
    }
    this.stopsOnEntry = stopOnEntry;
    const writer = (category: string) => (text: string | Uint8Array) =>
      this.sendEvent(new OutputEvent(Buffer.from(text).toString(), category));
    const [output, error] = [writer("stdout"), writer("stderr")];
    const started = (child: ChildProcess): void => {
      this.child = child;
      child.stdout?.setEncoding("utf8").on("data", output);
      child.stderr?.setEncoding("utf8").on("data", error);
    };
    const run = await prepareTarget({
      words: [program, ...args],
      settings: this.settings,
      checks: check && !noDebug,
      streams: { output, error },
      supervision: { standard: ["ignore", "pipe", "pipe"], started },
    });
    const frontend = {
      stopped: (stop: Stop, inspector: Inspector) => this.stopped(stop, inspector),
      notice: (message: string) => error(`cleat: ${message}\n`),
      onInterrupt: (listener: () => void): void => {
        this.interrupt = listener;
      },
    };
    this.configured
      .then(() => run(noDebug ? undefined : frontend))
      .then(
        (ending) => this.sendEvent(new ExitedEvent(statusOf(ending))),
        (failure) => frontend.notice(messageOf(failure)),
      )
      .then(() => this.sendEvent(new TerminatedEvent()));
  }

  private async stopped(stop: Stop, inspector: Inspector): Promise<Resume> {
    const { reason, workItem, launch, message, id } = stop;
    const goOn = (action: Resume["action"]): Resume => {
      return { action, workItem, breakpoints: this.documents.breakpointsIn(launch.sources) };
    };
    if (reason === "launch") {
      for (const breakpoint of this.documents.verify(launch.sources))
        this.sendEvent(new BreakpointEvent("changed", breakpoint));
      for (const id of this.watchIds.splice(0)) this.sendEvent(new BreakpointEvent("removed", { id, verified: false }));
    }
    // A watchpoint that was removed while the kernel ran is still set in the engine.
    const isStale = reason === "watchpoint" && id !== undefined && !this.watchIds.includes(id);
    if (isStale) await inspector.unwatch(id);
    const isUnasked =
      isStale || reason === "interrupt" || (reason === "launch" && !this.stopsOnEntry && !this.isStepping);
    if (isUnasked && !this.wantsPause) return goOn("continue");
    // An editor has nothing to show of a work-item that has ended, so the step goes on into the next.
    if (reason === "finished") return goOn("step");

    this.wantsPause = false;
    const view = new AdapterStop(stop, inspector, await inspector.group(workItem));
    this.threads = view.threads();
    return new Promise((resume) => {
      this.current = { view, resume };
      const body: DebugProtocol.StoppedEvent["body"] = {
        reason: REASONS[reason],
        threadId: view.threadOf(workItem),
        allThreadsStopped: true,
        text: reason === "no history" ? "This is the start of the recorded history." : message,
        hitBreakpointIds: id === undefined ? undefined : [id],
      };
      this.sendEvent(new Event("stopped", body));
    });
  }

  private resume(motion: Motion, threadId: number): DebugProtocol.ContinueResponse["body"] {
    const { view, current } = this;
    const { action } = motion;
    const workItem = action === "continue" ? view.stop.workItem : view.workItemOf(threadId);
    this.current = undefined;
    this.isStepping = action !== "continue";
    current?.resume({ ...motion, workItem, breakpoints: this.documents.breakpointsIn(view.stop.launch.sources) });
    return { allThreadsContinued: true };
  }
}
