// The page's end of one worker, which starts when it is first needed.

import type { Answers, Reply, Request } from "../protocol.ts";
import type { Sketch } from "../sketch.ts";

export class WorkerClient {
  private worker: Worker | undefined;
  private readonly waiting = new Map<number, (reply: Reply | undefined) => void>();
  private nextId = 0;

  /** Gives undefined if `stop` comes first. */
  async ask<Action extends keyof Answers>(
    action: Action,
    sketch: Sketch,
    offset = 0,
  ): Promise<Answers[Action] | undefined> {
    const id = this.nextId++;
    this.worker ??= this.start();
    this.worker.postMessage({ id, action, sketch, offset } satisfies Request);
    const reply = await new Promise<Reply | undefined>((resolve) => this.waiting.set(id, resolve));
    this.waiting.delete(id);
    if (reply && "error" in reply) throw new Error(reply.error);
    return reply?.answer as Answers[Action] | undefined;
  }

  /** Abandons the requests that are under way. Ending the worker also ends the threads that it started. */
  stop(): void {
    if (this.waiting.size > 0) this.end(undefined);
  }

  private start(): Worker {
    const worker = new Worker(new URL("../worker/main.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.waiting.get(data.id)?.(data);
    worker.onerror = ({ message }) => this.end(message || "the compiler could not be loaded");
    return worker;
  }

  private end(error: string | undefined): void {
    this.worker?.terminate();
    this.worker = undefined;
    for (const [id, settle] of this.waiting) settle(error === undefined ? undefined : { id, error });
    this.waiting.clear();
  }
}
