// Connects a process of a program to the `cleat` command that supervises it; launcher/collector.ts is the other end.
//
// Each channel has a variable of its own, so that commands can nest. Its value is a secret token and two names of a
// Unix socket. The abstract name reaches a process under another user or with its own /tmp, and the path reaches one
// in its own network namespace. A process sends the token and the channel, and gets a greeting. After that, messages
// are lines of JSON. Calls block, so what was sent survives the sender, and an answer means that the work is done.

import { readSync, writeFileSync } from "node:fs";
import type { Addon } from "../../os/node/addon.ts";
import type { Environment } from "../../platform/options.ts";

export type Channel = "findings" | "coverage" | "flags" | "profile" | "trace";

export function variableOf(channel: Channel): string {
  return `CLEAT_INTERNAL_${channel.toUpperCase()}`;
}

type LinkAddon = Pick<Addon, "connectSocket" | "writeAtExit">;
let addon: LinkAddon | undefined;

export function useAddonForLinks(loaded: LinkAddon): void {
  addon = loaded;
}

export class SupervisorLink<Message, Greeting = null> {
  readonly greeting: Greeting | undefined;
  private readonly socket: number;
  private isLost = false;

  /** Undefined if nothing supervises this process, or if that is on another machine or has ended. */
  static open<Message, Greeting = null>(
    environment: Environment,
    channel: Channel,
  ): SupervisorLink<Message, Greeting> | undefined {
    const [token, ...names] = environment[variableOf(channel)]?.split(" ") ?? [];
    for (const name of names) {
      const socket = addon?.connectSocket(Buffer.from(name.replace(/^@/, "\0"))) ?? -1;
      const link = socket < 0 ? undefined : new SupervisorLink<Message, Greeting>(socket, `${token} ${channel}\n`);
      if (link && !link.isLost) return link;
    }
    return undefined;
  }

  private constructor(socket: number, hello: string) {
    this.socket = socket;
    this.write(hello);
    this.greeting = this.receive();
  }

  readonly send = (message: Message): void => this.write(`${JSON.stringify(message)}\n`);

  /** Waits until the supervisor has dealt with the message. False if it has gone. */
  sendAndWait(message: Message): boolean {
    this.send(message);
    this.receive();
    return !this.isLost;
  }

  write(data: string | Uint8Array): void {
    try {
      if (!this.isLost) writeFileSync(this.socket, data);
    } catch {
      this.isLost = true;
    }
  }

  /** Sends the bytes, as they are by then, when the host program ends in any way. */
  writeAtExit(bytes: Uint8Array): void {
    addon?.writeAtExit(this.socket, bytes);
  }

  /** The supervisor only ever answers, so nothing follows the line. */
  private receive<T>(): T | undefined {
    const pieces: Buffer[] = [];
    try {
      while (!this.isLost && pieces.at(-1)?.at(-1) !== 0x0a) {
        const piece = Buffer.allocUnsafe(4096);
        const size = readSync(this.socket, piece);
        this.isLost = size === 0;
        pieces.push(piece.subarray(0, size));
      }
    } catch {
      this.isLost = true;
    }
    return this.isLost ? undefined : JSON.parse(Buffer.concat(pieces).toString());
  }
}
