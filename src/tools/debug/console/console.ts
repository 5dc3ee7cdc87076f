// The debugger's console. It has Oclgrind's commands and wording, and gdb's where Oclgrind has none.

import type { Triple } from "../../../ir/core/kernel.ts";
import { messageOf } from "../../../support/message-of.ts";
import { FileLines } from "../file-lines.ts";
import {
  describeId,
  FORMATS,
  type Format,
  type Frame,
  type Inspector,
  type MemorySpace,
  type Resume,
  type Source,
  type Stop,
} from "../protocol.ts";
import { type ConsoleBreakpoint, describePlace, isAtLaunch, isNamed, type Place, resolve } from "./breakpoints.ts";
import { type CommandName, findCommand, helpOn, usageOf } from "./commands.ts";

export interface Terminal {
  /** Undefined at the end of input. With no `question`, it shows the usual prompt. */
  read(question?: string): Promise<string | undefined>;
  print(line: string): void;
  readFile?(path: string): string | undefined;
  /** Where the user wrote a line of a source, as `file:line`. Without it, stops are worded exactly as Oclgrind's. */
  locate?(source: Source, line: number): string;
}

/** What lasts from one stop to the next. */
export class ConsoleState {
  readonly breakpoints = new Map<number, ConsoleBreakpoint>();
  /** The watchpoints of this launch. */
  readonly watches = new Map<number, string>();
  lastId = 0;
  /** The depth of the call stack that was last shown. */
  depth = 0;
  /** The `continue` that is under way, which may pass the starts of launches. */
  continuing: { readonly ignoredId?: number; readonly isCounted: boolean; launchesLeft: number } | undefined;
}

type Motion = Omit<Resume, "workItem" | "breakpoints">;

const MOTIONS = {
  continue: { action: "continue" },
  step: { action: "step" },
  next: { action: "next" },
  finish: { action: "finish" },
  "reverse-continue": { action: "continue", isReverse: true },
  "reverse-step": { action: "step", isReverse: true },
  "reverse-next": { action: "next", isReverse: true },
  "reverse-finish": { action: "finish", isReverse: true },
} as const satisfies Partial<Record<CommandName, Motion>>;

const LIST_LINES = 10;
const BREAK =
  /^(?:(?:(.+?):)?(\d+)|(?!(?:workitem|wi|if)\b)([A-Za-z_]\w*))?\s*(?:(?:workitem|wi)((?:\s+\d+){1,3}))?\s*(?:if\b\s*(.+))?$/;
/** Oclgrind prints several of these at once. */
const SIMPLE_NAME = /^(?!sizeof$)[A-Za-z_]\w*(\[\d+\]|(\.|->)\w+)*$/;

/** The dialogue at one stop. */
export class ConsoleStop {
  private readonly state: ConsoleState;
  private readonly terminal: Terminal;
  private readonly stop: Stop;
  private readonly inspector: Inspector;
  private workItem: Triple;
  private stack: Frame[] = [];
  /** Counted from the innermost. */
  private selectedFrame = 0;
  private listedFrom: number | undefined;

  constructor(state: ConsoleState, terminal: Terminal, stop: Stop, inspector: Inspector) {
    this.state = state;
    this.terminal = terminal;
    this.stop = stop;
    this.inspector = inspector;
    this.workItem = stop.workItem;
  }

  async converse(): Promise<Resume> {
    if (this.stop.reason === "launch") this.state.watches.clear();
    const passing = this.passLaunch();
    if (passing) return this.resume(passing);
    this.state.continuing = undefined;
    await this.announce();
    for (;;) {
      const [, word, rest] = /^\s*(\/?[^\s/]*)\s*(.*?)\s*$/s.exec((await this.terminal.read()) ?? "quit") ?? [];
      try {
        const motion = word ? await this.obey(findCommand(word), rest) : undefined;
        if (motion) return this.resume(motion);
      } catch (error) {
        this.say(messageOf(error));
      }
    }
  }

  private resume(motion: Motion): Resume {
    const { launch } = this.stop;
    const inLines = [...this.state.breakpoints.values()].filter((breakpoint) => !isAtLaunch(breakpoint, launch));
    return {
      ...motion,
      workItem: this.workItem,
      breakpoints: inLines.flatMap((breakpoint) => resolve(breakpoint, launch)),
    };
  }

  /** Goes on with the last `continue`, if that is not to stop at the start of this launch. */
  private passLaunch(): Motion | undefined {
    const { continuing, breakpoints } = this.state;
    const { reason, hitsToIgnore } = this.stop;
    if (reason !== "launch" || !continuing) return undefined;
    const { ignoredId: id, isCounted } = continuing;
    const hit = this.launchBreakpoint;
    if (hit) {
      const isIgnored = hitsToIgnore > 0 && (id ?? hit.id) === hit.id;
      return isIgnored ? { action: "continue", ignore: { count: hitsToIgnore - 1, id } } : undefined;
    }
    const awaitsPlace = [...breakpoints.values()].some(({ place }) => isCounted || place.kind !== "text");
    const passes = awaitsPlace || --continuing.launchesLeft > 0;
    return passes ? { action: "continue", ignore: { count: hitsToIgnore, id } } : undefined;
  }

  private get launchBreakpoint(): ConsoleBreakpoint | undefined {
    return [...this.state.breakpoints.values()].find((breakpoint) => isAtLaunch(breakpoint, this.stop.launch));
  }

  private async obey(command: CommandName, rest: string): Promise<Motion | undefined> {
    if (!rest && ["across", "print", "watch"].includes(command)) throw new Error(usageOf(command));
    if (command === "quit") return { action: "detach" };
    if (isMotion(command)) return this.move(command, parseCount(command, rest));
    const handlers: Record<typeof command, () => Promise<void> | void> = {
      across: () => this.across(...parseFormat(rest)),
      backtrace: () => this.say(...this.stack.map((_, index) => this.numberedFrame(index))),
      break: () => this.break(rest),
      delete: () => this.delete(rest),
      down: () => this.moveFrame(-parseCount(command, rest)),
      frame: () => this.chooseFrame(rest),
      gmem: () => this.memory("global", rest),
      help: () => this.say(...helpOn(rest)),
      info: () => this.info(rest),
      list: () => this.list(rest),
      lmem: () => this.memory("local", rest),
      pmem: () => this.memory("private", rest),
      print: () => this.print(...parseFormat(rest)),
      up: () => this.moveFrame(parseCount(command, rest)),
      watch: () => this.watch(rest),
      workitem: () => this.switchTo(rest),
    };
    await handlers[command]();
    return undefined;
  }

  private move(command: keyof typeof MOTIONS, count: number): Motion {
    const motion: Motion = { ...MOTIONS[command], frame: this.selectedFrame };
    if (command !== "continue") return { ...motion, times: count };
    const { reason, id } = this.stop;
    if (reason === "watchpoint") return { ...motion, times: count };
    // As in gdb, a count applies to the breakpoint that has just been hit.
    const ignoredId = reason === "launch" ? this.launchBreakpoint?.id : id;
    this.state.continuing = { ignoredId, isCounted: count > 1, launchesLeft: count };
    return { ...motion, ignore: { count: count - 1, id: ignoredId } };
  }

  private async announce(): Promise<void> {
    const { reason, id, message, workItem } = this.stop;
    this.stack = await this.inspector.stack(workItem);
    const frame = this.stack.at(0);
    const where = `${frame ? `at line ${frame.line} ` : ""}by work-item ${describeId(workItem)}${this.fileOf(frame)}`;
    if (reason === "launch") {
      this.state.depth = 0;
      this.say("", ...this.describeLaunch());
      if (this.launchBreakpoint) this.say(`Breakpoint ${this.launchBreakpoint.id} hit ${where}`);
    }
    if (reason === "breakpoint") this.say(`Breakpoint ${id} hit ${where}`);
    if (reason === "watchpoint") this.say(`Watchpoint ${id} hit ${where}`);
    if (reason === "finding") this.say(`Stopped before an error ${where}`);
    if (reason === "interrupt") this.say(`Interrupted in work-item ${describeId(workItem)}${this.fileOf(frame)}`);
    if (reason === "barrier") this.say("Work-item is at a barrier.");
    if (reason === "no history") this.say(`No more reverse-execution history for work-item ${describeId(workItem)}.`);
    if (reason === "step" && this.state.depth === 0) this.say(`Switched to work-item: ${describeId(workItem)}`);
    if (message) this.say(message);
    this.showPlace();
  }

  private showPlace(): void {
    const frame = this.stack.at(0);
    this.selectedFrame = 0;
    if (frame && this.stack.length !== this.state.depth) this.say(`In function ${this.describeFrame(frame)}`);
    this.state.depth = this.stack.length;
    this.say(frame ? this.sourceLine(frame.line) : "Work-item has finished execution.");
  }

  private moveFrame(outwards: number): void {
    const index = Math.max(0, Math.min(this.selectedFrame + outwards, this.stack.length - 1));
    if (index === this.selectedFrame) throw new Error(`This is the ${outwards > 0 ? "outermost" : "innermost"} frame.`);
    this.selectFrame(index);
  }

  private chooseFrame(rest: string): void {
    const index = rest
      ? this.stack.findIndex((_, each) => String(this.frameNumber(each)) === rest)
      : this.selectedFrame;
    if (!this.stack[index]) throw new Error("There is no such frame.");
    this.selectFrame(index);
  }

  private selectFrame(index: number): void {
    this.selectedFrame = index;
    this.listedFrom = undefined;
    this.say(this.numberedFrame(index), this.sourceLine(this.stack[index].line));
  }

  private async switchTo(rest: string): Promise<void> {
    if (!/^(\d+(\s+\d+){0,2})?$/.test(rest)) throw new Error("Invalid global ID.");
    const workItem = parseId(rest);
    await this.inspector.start(workItem);
    this.workItem = workItem;
    this.stack = await this.inspector.stack(workItem);
    this.listedFrom = undefined;
    this.say(`Switched to work-item: ${describeId(workItem)}`);
    this.showPlace();
  }

  private async print(rest: string, format: Format | undefined): Promise<void> {
    const words = rest.split(/\s+/);
    for (const expression of words.every((word) => SIMPLE_NAME.test(word)) ? words : [rest]) {
      const shown = await this.inspector
        .evaluate(this.workItem, this.selectedFrame, expression, format)
        .catch(messageOf);
      this.say(typeof shown === "string" ? `${expression}: ${shown}` : `${expression} = ${shown.value}`);
    }
  }

  private async across(expression: string, format: Format | undefined): Promise<void> {
    const values = await this.inspector.across(this.workItem, this.selectedFrame, expression, format);
    this.say(...values.map(({ name, value }) => `${name} ${expression} = ${value}`));
  }

  private break(rest: string): void {
    const parts = BREAK.exec(rest);
    if (!parts) throw new Error(usageOf("break"));
    const [, file, number, name, ids, condition] = parts;
    const line = number ? Number(number) : (this.frame?.line ?? 0);
    const place: Place = name ? { kind: "function", name } : this.placeOf(file, line);
    const breakpoint = { id: ++this.state.lastId, place, condition, workItem: ids ? parseId(ids) : undefined };
    this.state.breakpoints.set(breakpoint.id, breakpoint);
    const { launch } = this.stop;
    if (resolve(breakpoint, launch).length > 0) return;
    const what = name ? `in '${name}'` : `on line ${line}${place.kind === "file" ? ` of '${file}'` : ""}`;
    this.say(`Note: kernel '${launch.kernel}' has no code ${what}.`);
    if (place.kind !== "text") this.say(`Breakpoint ${breakpoint.id} is pending until such code is launched.`);
  }

  private placeOf(file: string | undefined, line: number): Place {
    const source = file ? this.stop.launch.sources.find((each) => isNamed(each, file)) : this.source;
    const text = source?.text ?? this.terminal.readFile?.(file ?? "");
    if (line < 1 || (text !== undefined && line > linesOf(text).length)) throw new Error("Invalid line number.");
    if (source) return { kind: "text", text: source.text, line };
    return { kind: "file", name: file ?? "", file: text === undefined ? undefined : new FileLines(text), line };
  }

  private async watch(expression: string): Promise<void> {
    await this.inspector.watch(this.workItem, this.selectedFrame, expression, this.state.lastId + 1);
    this.state.watches.set(++this.state.lastId, expression);
    this.say(`Watchpoint ${this.state.lastId}: ${expression}`);
  }

  private async delete(rest: string): Promise<void> {
    const { breakpoints, watches } = this.state;
    if (rest && !breakpoints.has(Number(rest)) && !watches.has(Number(rest))) throw new Error("Breakpoint not found.");
    if (!rest && (await this.terminal.read("Delete all breakpoints? (y/n) "))?.trim() !== "y") return;
    for (const id of rest ? [Number(rest)] : [...breakpoints.keys(), ...watches.keys()]) {
      breakpoints.delete(id);
      if (watches.delete(id)) await this.inspector.unwatch(id);
    }
  }

  private async info(rest: string): Promise<void> {
    if (rest === "break") {
      for (const { id, place, workItem, condition } of this.state.breakpoints.values()) {
        const only = workItem ? ` for work-item ${describeId(workItem)}` : "";
        this.say(`Breakpoint ${id}: ${describePlace(place)}${only}${condition ? ` if ${condition}` : ""}`);
      }
      for (const [id, expression] of this.state.watches) this.say(`Watchpoint ${id}: ${expression}`);
    } else if (rest === "locals") {
      this.say(
        ...(await this.inspector.variables(this.workItem, this.selectedFrame)).map(
          ({ name, value }) => `${name} = ${value}`,
        ),
      );
    } else if (rest) {
      throw new Error(usageOf("info"));
    } else {
      this.say(...this.describeLaunch());
      this.say(`Current work-item: ${describeId(this.workItem)}`);
      this.showPlace();
    }
  }

  private list(rest: string): void {
    if (!/^(\d+|-|)$/.test(rest)) throw new Error("Invalid line number.");
    const current = this.frame?.line ?? 0;
    let first = this.listedFrom === undefined ? current + 1 : this.listedFrom + LIST_LINES;
    if (rest === "-") first = (this.listedFrom ?? current) - LIST_LINES;
    else if (rest) first = Number(rest) - LIST_LINES / 2;
    this.listedFrom = Math.max(1, first);
    const end = Math.min(this.listedFrom + LIST_LINES, linesOf(this.source.text).length + 1);
    for (let line = this.listedFrom; line < end; line++) this.say(this.sourceLine(line));
  }

  private async memory(space: MemorySpace, rest: string): Promise<void> {
    const parts = /^(?:(?:0x)?([\da-f]{0,15}[048c])(?:\s+([1-9]\d*))?)?$/i.exec(rest);
    if (!parts) throw new Error("Invalid address or size: the address is hexadecimal, and a multiple of 4.");
    for (const line of await this.inspector.memory(this.workItem, space, parts[1] ?? "", Number(parts[2] ?? 8))) {
      this.say(line);
    }
  }

  private describeLaunch(): string[] {
    const { kernel, number, globalSize, globalOffset, localSize } = this.stop.launch;
    return [
      `Running kernel '${kernel}'${this.terminal.locate ? ` (launch ${number})` : ""}`,
      `-> Global work size:   ${describeId(globalSize)}`,
      `-> Global work offset: ${describeId(globalOffset)}`,
      `-> Local work size:    ${describeId(localSize)}`,
      "",
    ];
  }

  /** gdb numbers frames from the innermost, and Oclgrind from the outermost. */
  private frameNumber(index: number): number {
    return this.terminal.locate ? index : this.stack.length - 1 - index;
  }

  private numberedFrame(index: number): string {
    return `#${this.frameNumber(index)} ${this.describeFrame(this.stack[index])}`;
  }

  private describeFrame(frame: Frame): string {
    return `${frame.name}(${frame.arguments}) at line ${frame.line}${this.fileOf(frame)}`;
  }

  private fileOf(frame: Frame | undefined): string {
    const place = frame && this.terminal.locate?.(this.stop.launch.sources[frame.source], frame.line);
    return place ? ` in ${place}` : "";
  }

  private get frame(): Frame | undefined {
    return this.stack.at(this.selectedFrame);
  }

  private get source(): Source {
    return this.stop.launch.sources[this.frame?.source ?? 0];
  }

  private sourceLine(line: number): string {
    return `${line}\t${linesOf(this.source.text)[line - 1]}`;
  }

  private say(...lines: string[]): void {
    for (const line of lines) this.terminal.print(line);
  }
}

function isMotion(command: CommandName): command is keyof typeof MOTIONS {
  return Object.hasOwn(MOTIONS, command);
}

function linesOf(text: string): string[] {
  return text.trimEnd().split(/\r\n?|\n/);
}

function parseCount(command: CommandName, text: string): number {
  if (!/^([1-9]\d{0,14})?$/.test(text)) throw new Error(usageOf(command));
  return Number(text || 1);
}

function parseFormat(text: string): [expression: string, format: Format | undefined] {
  const [, letter, expression] = /^(?:\/(\w*)\s*)?(.*)$/s.exec(text) ?? [];
  const format = FORMATS.find((each) => each === letter);
  if (letter !== undefined && !format) throw new Error(`The formats are /${FORMATS.join(", /")}.`);
  return [expression, format];
}

function parseId(text: string): Triple {
  const [x = 0, y = 0, z = 0] = (text.match(/\d+/g) ?? []).map(Number);
  return [x, y, z];
}
