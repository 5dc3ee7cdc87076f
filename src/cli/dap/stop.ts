// One stop, in the protocol's terms. The work-items of the stopped group are its threads.

import { Handles } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Triple } from "../../ir/core/kernel.ts";
import {
  describeId,
  type Format,
  type Inspector,
  type Member,
  type Shown,
  type Stop,
} from "../../tools/debug/protocol.ts";
import type { Documents } from "./documents.ts";

type Variables = (format?: Format) => Promise<DebugProtocol.Variable[]>;

/** Where an expression is evaluated. */
interface Context {
  readonly workItem: Triple;
  readonly frame: number;
}

/** A data breakpoint's id is this, as JSON. */
export interface WatchTarget extends Context {
  readonly expression: string;
}

interface Container {
  readonly list: Variables;
  /** What a child is, if it is a part of one work-item's state. */
  readonly targetOf?: (name: string) => WatchTarget;
}

export class AdapterStop {
  readonly stop: Stop;
  readonly inspector: Inspector;
  private readonly members: readonly Member[];
  private readonly frames = new Handles<Context>();
  private readonly containers = new Handles<Container>();

  constructor(stop: Stop, inspector: Inspector, members: readonly Member[]) {
    this.stop = stop;
    this.inspector = inspector;
    this.members = members;
  }

  /** One more than the linear global id. */
  threadOf(workItem: Triple): number {
    const { globalSize, globalOffset } = this.stop.launch;
    return 1 + [2, 1, 0].reduce((outer, axis) => outer * globalSize[axis] + workItem[axis] - globalOffset[axis], 0);
  }

  workItemOf(threadId: number): Triple {
    const member = this.members.find(({ workItem }) => this.threadOf(workItem) === threadId);
    if (!member) throw new Error(`thread ${threadId} is not in the stopped work-group`);
    return member.workItem;
  }

  threads(): DebugProtocol.Thread[] {
    return this.members.map(({ workItem, state }) => ({
      id: this.threadOf(workItem),
      name: `work-item ${describeId(workItem)}${state === "running" ? "" : `, ${state}`}`,
    }));
  }

  async stackTrace(threadId: number, documents: Documents): Promise<DebugProtocol.StackFrame[]> {
    const workItem = this.workItemOf(threadId);
    return (await this.inspector.stack(workItem)).map(({ name, source, line }, frame) => ({
      id: this.frames.create({ workItem, frame }),
      name,
      column: 1,
      ...documents.locate(this.stop.launch.sources[source], line),
    }));
  }

  scopes(frameId: number): DebugProtocol.Scope[] {
    const { inspector } = this;
    const context = this.contextOf(frameId);
    const { workItem, frame } = context;
    const own = this.container(
      (format) => inspector.variables(workItem, frame, format),
      (expression) => ({ ...context, expression }),
    );
    const list: Variables = async () =>
      (await inspector.variables(workItem, frame)).map(({ name, type }) => ({
        name,
        value: type,
        variablesReference: this.container((format) => inspector.across(workItem, frame, name, format)),
      }));
    return [
      { name: "Variables", variablesReference: own, expensive: false },
      { name: "Across the work-group", variablesReference: this.containers.create({ list }), expensive: true },
    ];
  }

  variables({ variablesReference, format }: DebugProtocol.VariablesArguments): Promise<DebugProtocol.Variable[]> {
    return this.containers.get(variablesReference)?.list(format?.hex ? "x" : undefined) ?? Promise.resolve([]);
  }

  async evaluate({
    expression,
    frameId,
    format,
  }: DebugProtocol.EvaluateArguments): Promise<DebugProtocol.EvaluateResponse["body"]> {
    const context = this.contextOf(frameId);
    const shown = await this.inspector.evaluate(
      context.workItem,
      context.frame,
      expression,
      format?.hex ? "x" : undefined,
    );
    const { value, type, variablesReference } = this.variableOf(shown, { ...context, expression });
    return { result: value, type, variablesReference };
  }

  dataBreakpointInfo({
    variablesReference,
    name,
    frameId,
  }: DebugProtocol.DataBreakpointInfoArguments): DebugProtocol.DataBreakpointInfoResponse["body"] {
    const target = variablesReference
      ? this.containers.get(variablesReference)?.targetOf?.(name)
      : { ...this.contextOf(frameId), expression: name };
    if (!target) return { dataId: null, description: "Only the variables of one work-item can be watched." };
    return { dataId: JSON.stringify(target), description: target.expression, accessTypes: ["write"] };
  }

  private contextOf(frameId: number | undefined): Context {
    const found = frameId === undefined ? { workItem: this.stop.workItem, frame: 0 } : this.frames.get(frameId);
    if (!found) throw new Error("that stack frame is no longer there");
    return found;
  }

  private container(list: (format?: Format) => Promise<Shown[]>, targetOf?: Container["targetOf"]): number {
    return this.containers.create({
      list: async (format) => (await list(format)).map((shown) => this.variableOf(shown, targetOf?.(shown.name))),
      targetOf,
    });
  }

  private variableOf({ reference, ...shown }: Shown, target: WatchTarget | undefined): DebugProtocol.Variable {
    const targetOf =
      target &&
      ((part: string) => ({
        ...target,
        expression: `${asOperand(target.expression)}${part.startsWith("[") ? "" : "."}${part}`,
      }));
    const variablesReference =
      reference && this.container((format) => this.inspector.parts(reference, format), targetOf);
    return { ...shown, evaluateName: target?.expression, variablesReference };
  }
}

function asOperand(expression: string): string {
  return /^[\w.[\]]+$/.test(expression) ? expression : `(${expression})`;
}
