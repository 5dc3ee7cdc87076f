// The socket on which a `cleat` command hears from the processes of its program.
// icd/reports/supervisor-link.ts is the other end, and describes the exchange.

import { randomUUID } from "node:crypto";
import { createServer, type Server, type Socket } from "node:net";
import { setImmediate } from "node:timers/promises";
import { type Channel, variableOf } from "../icd/reports/supervisor-link.ts";
import { runIfKilled } from "../icd/reports/watchdog.ts";

/** Versions of Node differ in how they pad a shorter abstract name. */
const SOCKET_NAME_BYTES = 108;
const NEWLINE = 0x0a;
const MAX_HELLO_BYTES = 256;

/** Is called for each process that connects. It gives what consumes the bytes, and returns those that it left. */
export type Accept = (socket: Socket) => (bytes: Buffer) => Buffer;

export class Collector {
  private readonly token = randomUUID();
  private readonly names: readonly string[];
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly channels = new Map<string, { greeting: unknown; accept: Accept }>();
  private readonly cancelCleanUp: () => void;

  constructor() {
    const name = `cleat-${randomUUID()}`;
    // Not under TMPDIR, which other users often cannot enter. The token keeps strangers out.
    const path = `/tmp/${name}.socket`;
    this.names = [`@${name}`.padEnd(SOCKET_NAME_BYTES - 1, "-"), path];
    this.cancelCleanUp = runIfKilled(["rm", "-f", path]);
    for (const each of this.names) {
      const server = createServer((socket) => this.greet(socket));
      // Either name is enough for most programs, and /tmp may be missing or read-only.
      server.on("error", () => {});
      this.servers.push(server.listen({ path: each.replace(/^@/, "\0"), writableAll: each === path }));
    }
  }

  /** Sets the channel's variable, for the processes that this one starts. */
  listen(channel: Channel, accept: Accept, greeting: unknown = null): void {
    this.channels.set(channel, { greeting, accept });
    process.env[variableOf(channel)] = [this.token, ...this.names].join(" ");
  }

  /** Gives an array to which every message of the channel is added. */
  collect<Message>(channel: Channel): Message[] {
    const messages: Message[] = [];
    this.listen(channel, () => readMessages<Message>((message) => messages.push(message)));
    return messages;
  }

  /** Reads what has been sent so far. One whole turn of the event loop empties a socket's buffer. */
  async drain(): Promise<void> {
    await setImmediate();
    await setImmediate();
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
    this.cancelCleanUp();
  }

  private greet(socket: Socket): void {
    this.sockets.add(socket);
    socket.on("close", () => this.sockets.delete(socket));
    // The close that follows says the same.
    socket.on("error", () => {});
    let consume = (bytes: Buffer): Buffer => {
      const end = bytes.indexOf(NEWLINE);
      if (end < 0 && bytes.length < MAX_HELLO_BYTES) return bytes;
      const [token, name] = bytes.toString("latin1", 0, Math.max(0, end)).split(" ");
      const channel = token === this.token ? this.channels.get(name) : undefined;
      if (!channel) {
        socket.destroy();
        return bytes;
      }
      socket.write(`${JSON.stringify(channel.greeting)}\n`);
      consume = channel.accept(socket);
      return consume(bytes.subarray(end + 1));
    };
    let rest: Buffer = Buffer.alloc(0);
    socket.on("data", (bytes: Buffer) => {
      rest = consume(Buffer.concat([rest, bytes]));
    });
  }
}

/** Consumes lines of JSON. */
export function readMessages<Message>(receive: (message: Message) => void): ReturnType<Accept> {
  return (bytes) => {
    const end = bytes.lastIndexOf(NEWLINE);
    if (end >= 0) for (const line of bytes.toString("utf8", 0, end).split("\n")) receive(JSON.parse(line));
    return bytes.subarray(end + 1);
  };
}
