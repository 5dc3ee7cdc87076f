// One stop, in the protocol's terms. The work-items of the stopped group are its threads.

import { Handles } from "@vscode/debugadapter";
import type { DebugProtocol } from "@vscode/debugprotocol";
import type { Triple } from "../../ir/core/kernel.ts";
import { describeId, type Inspector, type Member, type Shown, type Stop } from "../../tools/debug/protocol.ts";
import type { Documents } from "./sources.ts";

type Variables = () => Promise<DebugProtocol.Variable[]>;

export class AdapterStop {
  readonly stop: Stop;
  private readonly inspector: Inspector;
  private readonly members: readonly Member[];
  private readonly frames = new Handles<{ workItem: Triple; frame: number }>();
  private readonly containers = new Handles<Variables>();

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
    const { workItem, frame } = this.frameOf(frameId);
    const own = this.container(() => inspector.variables(workItem, frame));
    const across: Variables = async () =>
      (await inspector.variables(workItem, 0)).map(({ name, type }) => ({
        name,
        value: type,
        variablesReference: this.container(() => inspector.across(workItem, name)),
      }));
    const group = {
      name: "Across the work-group",
      variablesReference: this.containers.create(across),
      expensive: true,
    };
    return [{ name: "Variables", variablesReference: own, expensive: false }, ...(frame === 0 ? [group] : [])];
  }

  variables(reference: number): Promise<DebugProtocol.Variable[]> {
    return this.containers.get(reference)?.() ?? Promise.resolve([]);
  }

  async evaluate(expression: string, frameId: number | undefined): Promise<DebugProtocol.EvaluateResponse["body"]> {
    const { workItem, frame } = frameId === undefined ? { ...this.stop, frame: 0 } : this.frameOf(frameId);
    const { value, type, variablesReference } = this.variableOf(
      await this.inspector.evaluate(workItem, frame, expression),
    );
    return { result: value, type, variablesReference };
  }

  private frameOf(frameId: number): { workItem: Triple; frame: number } {
    const found = this.frames.get(frameId);
    if (!found) throw new Error("that stack frame is no longer there");
    return found;
  }

  private container(list: () => Promise<Shown[]>): number {
    return this.containers.create(async () => (await list()).map((shown) => this.variableOf(shown)));
  }

  private variableOf({ reference, ...shown }: Shown): DebugProtocol.Variable {
    return { ...shown, variablesReference: reference && this.container(() => this.inspector.parts(reference)) };
  }
}
