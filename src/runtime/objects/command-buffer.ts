// A command buffer: commands that are validated once, and enqueued many times. They always run in the order in
// which they were recorded, which satisfies any dependencies among them.

import { type Command, memoryOf } from "../commands/command.ts";
import type { Task } from "../commands/task.ts";
import * as CL from "../constants.ts";
import type { Event } from "./event.ts";
import type { Queue } from "./queue.ts";
import { Resource } from "./resource.ts";

export class CommandBuffer extends Resource {
  readonly queue: Queue;
  /** As the host program gave them, for queries. */
  readonly properties: readonly bigint[];
  isFinal = false;
  /** A sync point is a number from 1 to this. */
  lastSyncPoint = 0;
  private readonly commands: Command[] = [];

  constructor(queue: Queue, properties: readonly bigint[]) {
    super();
    this.queue = queue.retain();
    this.properties = properties;
  }

  /** Gives a sync point for the commands together. */
  record(commands: readonly Command[]): number {
    for (const command of commands) for (const resource of resourcesOf(command)) resource.retain();
    this.commands.push(...commands);
    return ++this.lastSyncPoint;
  }

  /** For when nobody wants an event. */
  post(queue: Queue, waitFor: readonly Event[]): void {
    if (queue.isOutOfOrder || waitFor.length > 0) this.enqueue(queue, waitFor).release();
    else for (const command of this.commands) queue.post(this.instanceOf(command));
  }

  /** Gives an event for all the commands, which the caller must release. It fails if any of them does. */
  enqueue(queue: Queue, waitFor: readonly Event[]): Task {
    const tasks: Task[] = [];
    const append = (command: Command, type?: number): Task => {
      const task = queue.enqueue(command, tasks.length > 0 ? tasks.slice(-1) : waitFor, type);
      tasks.push(task);
      return task;
    };
    for (const command of this.commands) append(this.instanceOf(command));
    const last = append({ kind: "migrate", objects: [] }, CL.COMMAND_COMMAND_BUFFER_KHR);
    const [{ profile: first }] = tasks;
    last.whenSettled(() => {
      if (last.profile && first) Object.assign(last.profile, { ...first, ended: last.profile.ended });
    });
    for (const task of tasks.slice(0, -1)) task.release();
    return last;
  }

  /** Tools tell commands apart by identity, and a kernel may reach allocations that were made after its recording. */
  private instanceOf(command: Command): Command {
    if (command.kind !== "launch") return { ...command };
    const { isEmpty, isSmall } = this.queue.context.sharedMemory;
    return { ...command, launch: { ...command.launch, reachesSharedMemory: !isEmpty, isSharedMemorySmall: isSmall } };
  }

  protected destroy(): void {
    for (const resource of this.commands.flatMap(resourcesOf)) resource.release();
    this.queue.release();
  }
}

function resourcesOf(command: Command): readonly Resource[] {
  return command.kind === "launch" ? [command.kernel.executable, ...memoryOf(command)] : memoryOf(command);
}
