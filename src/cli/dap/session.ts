// A session of the Debug Adapter Protocol, as a front end of the debugger.

import type { ChildProcess } from "node:child_process";
import { DebugSession, Event, ExitedEvent, InitializedEvent, OutputEvent, TerminatedEvent } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import { statusOf } from "../../launcher/host-program.ts";
import type { Settings } from "../../platform/options.ts";
import { messageOf } from "../../support/message-of.ts";
import type { Inspector, Resume, Stop, StopReason } from "../../tools/debug/protocol.ts";
import { prepareTarget } from "../debug-target.ts";
import { Documents } from "./sources.ts";
import { AdapterStop } from "./stop.ts";

interface LaunchArguments {
  readonly program?: string;
  readonly args?: readonly string[];
  readonly cwd?: string;
  readonly stopOnEntry?: boolean;
  readonly check?: boolean;
}

const CAPABILITIES: DebugProtocol.Capabilities = {
  supportsConfigurationDoneRequest: true,
  supportsConditionalBreakpoints: true,
  supportsEvaluateForHovers: true,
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
};
const ACTIONS: Readonly<Record<string, Resume["action"]>> = {
  continue: "continue",
  next: "next",
  stepIn: "step",
  stepOut: "finish",
};

export class AdapterSession extends DebugSession {
  private readonly settings: Settings;
  private readonly documents = new Documents();
  private readonly configured: Promise<void>;
  private configurationDone = (): void => {};
  private interrupt = (): void => {};
  private current: { readonly view: AdapterStop; resume(resume: Resume): void } | undefined;
  private threads: DebugProtocol.Thread[] = [{ id: 1, name: "kernels" }];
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
    if (Object.hasOwn(ACTIONS, command)) return this.resume(ACTIONS[command], args.threadId);
    switch (command) {
      case "initialize":
        if (args.linesStartAt1 === false) throw new Error("lines must be numbered from 1");
        return CAPABILITIES;
      case "launch":
        return this.launch(args);
      case "configurationDone":
        return this.configurationDone();
      case "setBreakpoints":
        // A running launch gets them at a stop that the user does not see.
        if (!this.current && !this.isStepping) this.interrupt();
        return { breakpoints: this.documents.setBreakpoints(args) };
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
        return { variables: await this.view.variables(args.variablesReference) };
      case "evaluate":
        return this.view.evaluate(args.expression, args.frameId);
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

  private async launch({ program, args = [], cwd, stopOnEntry = false, check = true }: LaunchArguments): Promise<void> {
    if (!program) throw new Error("the configuration needs a 'program': an OpenCL program, or a .sim file");
    if (cwd) process.chdir(cwd);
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
      checks: check,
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
      .then(() => run(frontend))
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
    const isUnasked = reason === "interrupt" || (reason === "launch" && !this.stopsOnEntry && !this.isStepping);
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
        text: message,
        hitBreakpointIds: id === undefined ? undefined : [id],
      };
      this.sendEvent(new Event("stopped", body));
    });
  }

  private resume(action: Resume["action"], threadId: number): DebugProtocol.ContinueResponse["body"] {
    const { view, current } = this;
    const workItem = action === "continue" ? view.stop.workItem : view.workItemOf(threadId);
    this.current = undefined;
    this.isStepping = action !== "continue";
    current?.resume({ action, workItem, breakpoints: this.documents.breakpointsIn(view.stop.launch.sources) });
    return { allThreadsContinued: true };
  }
}
