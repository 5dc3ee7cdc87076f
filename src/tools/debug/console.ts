// The debugger's console: Oclgrind's commands and wording, and a few more.

import type { Triple } from "../../ir/core/kernel.ts";
import { messageOf } from "../../support/message-of.ts";
import { type CommandName, findCommand, helpOn, usageOf } from "./console-help.ts";
import type { Breakpoint, Frame, Inspector, MemorySpace, Resume, Source, Stop } from "./protocol.ts";
import { describeId } from "./protocol.ts";

export interface Terminal {
  /** Undefined at the end of input. With no `question`, it shows the usual prompt. */
  read(question?: string): Promise<string | undefined>;
  print(line: string): void;
}

/** A breakpoint belongs to a text, so it holds for every kernel and program made from that. */
type Kept = Omit<Breakpoint, "source"> & { readonly text: string };

/** What lasts from one stop to the next. */
export class ConsoleState {
  readonly breakpoints = new Map<number, Kept>();
  /** Those of this launch. */
  readonly watches = new Map<number, string>();
  lastId = 0;
  /** Of the call stack that was last shown. */
  depth = 0;
}

const LIST_LINES = 10;
const BREAK = /^(?:(?:(\S+):)?(\d+))?\s*(?:(?:workitem|wi)((?:\s+\d+){1,3}))?\s*(?:if\s+(.+))?$/;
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
  private listedFrom: number | undefined;

  constructor(state: ConsoleState, terminal: Terminal, stop: Stop, inspector: Inspector) {
    this.state = state;
    this.terminal = terminal;
    this.stop = stop;
    this.inspector = inspector;
    this.workItem = stop.workItem;
  }

  async converse(): Promise<Resume> {
    await this.announce();
    for (;;) {
      const [, word, rest] = /^\s*(\S*)\s*(.*?)\s*$/s.exec((await this.terminal.read()) ?? "quit") ?? [];
      try {
        const action = word ? await this.obey(findCommand(word), rest) : undefined;
        if (action) return { action, workItem: this.workItem, breakpoints: this.breakpointsHere() };
      } catch (error) {
        this.say(messageOf(error));
      }
    }
  }

  private async obey(command: CommandName, rest: string): Promise<Resume["action"] | undefined> {
    if (!rest && ["across", "print", "watch"].includes(command)) throw new Error(usageOf(command));
    if (command === "quit") return "detach";
    if (command === "continue" || command === "step" || command === "next" || command === "finish") return command;
    const handlers: Record<typeof command, () => Promise<void> | void> = {
      across: () => this.across(rest),
      backtrace: () =>
        this.say(...this.stack.map((frame, i) => `#${this.stack.length - 1 - i} ${describeFrame(frame)}`)),
      break: () => this.break(rest),
      delete: () => this.delete(rest),
      gmem: () => this.memory("global", rest),
      help: () => this.say(...helpOn(rest)),
      info: () => this.info(rest),
      list: () => this.list(rest),
      lmem: () => this.memory("local", rest),
      pmem: () => this.memory("private", rest),
      print: () => this.print(rest),
      watch: () => this.watch(rest),
      workitem: () => this.switchTo(rest),
    };
    await handlers[command]();
    return undefined;
  }

  private async announce(): Promise<void> {
    const { reason, id, message, launch, workItem } = this.stop;
    this.stack = await this.inspector.stack(workItem);
    const where = `at line ${this.stack.at(0)?.line} by work-item ${describeId(workItem)}`;
    if (reason === "launch") {
      this.state.watches.clear();
      this.state.depth = 0;
      this.say("", `Running kernel '${launch.kernel}'`, ...this.describeSizes());
    }
    if (reason === "breakpoint") this.say(`Breakpoint ${id} hit ${where}`);
    if (reason === "watchpoint") this.say(`Watchpoint ${id} hit ${where}`);
    if (reason === "finding") this.say(`Stopped before an error ${where}`);
    if (reason === "interrupt") this.say(`Interrupted in work-item ${describeId(workItem)}`);
    if (reason === "barrier") this.say("Work-item is at a barrier.");
    if (reason === "step" && this.state.depth === 0) this.say(`Switched to work-item: ${describeId(workItem)}`);
    if (message) this.say(message);
    this.showPlace();
  }

  private showPlace(): void {
    const frame = this.stack.at(0);
    if (frame && this.stack.length !== this.state.depth) this.say(`In function ${describeFrame(frame)}`);
    this.state.depth = this.stack.length;
    this.say(frame ? this.sourceLine(frame.line) : "Work-item has finished execution.");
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

  private async print(rest: string): Promise<void> {
    const words = rest.split(/\s+/);
    for (const expression of words.every((word) => SIMPLE_NAME.test(word)) ? words : [rest]) {
      const shown = await this.inspector.evaluate(this.workItem, 0, expression).catch(messageOf);
      this.say(typeof shown === "string" ? `${expression}: ${shown}` : `${expression} = ${shown.value}`);
    }
  }

  private async across(expression: string): Promise<void> {
    const values = await this.inspector.across(this.workItem, expression);
    this.say(...values.map(({ name, value }) => `${name} ${expression} = ${value}`));
  }

  private break(rest: string): void {
    const parts = BREAK.exec(rest);
    if (!parts) throw new Error(usageOf("break"));
    const [, file, number, id, condition] = parts;
    const source = file ? this.stop.launch.sources.find(({ name }) => `/${name}`.endsWith(`/${file}`)) : this.source;
    if (!source) throw new Error(`This kernel has no code from '${file}'.`);
    const asked = number ? Number(number) : (this.stack.at(0)?.line ?? 0);
    if (asked < 1 || asked > linesOf(source).length) throw new Error("Invalid line number.");
    const kept = { id: ++this.state.lastId, text: source.text, line: asked, condition };
    this.state.breakpoints.set(kept.id, { ...kept, workItem: id ? parseId(id) : undefined });
    if (!source.lines.includes(asked))
      this.say(`Note: kernel '${this.stop.launch.kernel}' has no code on line ${asked}.`);
  }

  private async watch(expression: string): Promise<void> {
    await this.inspector.watch(this.workItem, expression, this.state.lastId + 1);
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
      for (const { id, line, workItem, condition } of this.state.breakpoints.values()) {
        const only = workItem ? ` for work-item ${describeId(workItem)}` : "";
        this.say(`Breakpoint ${id}: Line ${line}${only}${condition ? ` if ${condition}` : ""}`);
      }
      for (const [id, expression] of this.state.watches) this.say(`Watchpoint ${id}: ${expression}`);
    } else if (rest === "locals") {
      this.say(...(await this.inspector.variables(this.workItem, 0)).map(({ name, value }) => `${name} = ${value}`));
    } else if (rest) {
      throw new Error(usageOf("info"));
    } else {
      this.say(`Running kernel '${this.stop.launch.kernel}'`, ...this.describeSizes());
      this.say(`Current work-item: ${describeId(this.workItem)}`);
      this.showPlace();
    }
  }

  private list(rest: string): void {
    if (!/^(\d+|-|)$/.test(rest)) throw new Error("Invalid line number.");
    const current = this.stack.at(0)?.line ?? 0;
    let first = this.listedFrom === undefined ? current + 1 : this.listedFrom + LIST_LINES;
    if (rest === "-") first = (this.listedFrom ?? current) - LIST_LINES;
    else if (rest) first = Number(rest) - LIST_LINES / 2;
    this.listedFrom = Math.max(1, first);
    const end = Math.min(this.listedFrom + LIST_LINES, linesOf(this.source).length + 1);
    for (let line = this.listedFrom; line < end; line++) this.say(this.sourceLine(line));
  }

  private async memory(space: MemorySpace, rest: string): Promise<void> {
    const parts = /^(?:(?:0x)?([\da-f]{0,15}[048c])(?:\s+([1-9]\d*))?)?$/i.exec(rest);
    if (!parts) throw new Error("Invalid address or size: the address is hexadecimal, and a multiple of 4.");
    for (const line of await this.inspector.memory(this.workItem, space, parts[1] ?? "", Number(parts[2] ?? 8))) {
      this.say(line);
    }
  }

  private breakpointsHere(): Breakpoint[] {
    return [...this.state.breakpoints.values()].flatMap(({ text, ...breakpoint }) => {
      const source = this.stop.launch.sources.findIndex((each) => each.text === text);
      return source < 0 ? [] : { ...breakpoint, source };
    });
  }

  private describeSizes(): string[] {
    const { globalSize, globalOffset, localSize } = this.stop.launch;
    return [
      `-> Global work size:   ${describeId(globalSize)}`,
      `-> Global work offset: ${describeId(globalOffset)}`,
      `-> Local work size:    ${describeId(localSize)}`,
      "",
    ];
  }

  private get source(): Source {
    return this.stop.launch.sources[this.stack.at(0)?.source ?? 0];
  }

  private sourceLine(line: number): string {
    return `${line}\t${linesOf(this.source)[line - 1]}`;
  }

  private say(...lines: string[]): void {
    for (const line of lines) this.terminal.print(line);
  }
}

function describeFrame(frame: Frame): string {
  return `${frame.name}(${frame.arguments}) at line ${frame.line}`;
}

function linesOf({ text }: Source): string[] {
  return text.trimEnd().split(/\r\n?|\n/);
}

function parseId(text: string): Triple {
  const [x = 0, y = 0, z = 0] = (text.match(/\d+/g) ?? []).map(Number);
  return [x, y, z];
}
