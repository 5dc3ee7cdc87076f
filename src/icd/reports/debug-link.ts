// Joins the debugger's engine, in each process of a program, to the one front end that started it.
// They exchange lines of JSON over a Unix socket in a private folder.

import { mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { nodeModule } from "../../os/node/lazy-modules.ts";
import { messageOf } from "../../support/message-of.ts";
import type { Frontend, Inspector, Resume, Stop } from "../../tools/debug/protocol.ts";
import { runIfKilled } from "./watchdog.ts";

/** Only for Cleat's own use. */
export const DEBUG_VARIABLE = "CLEAT_INTERNAL_DEBUG";

/** A socket's whole path has 107 bytes, and a longer one would be cut short, to land outside the folder. */
const LONGEST_PARENT_BYTES = 80;

type FromEngine =
  | { readonly kind: "stop"; readonly stop: Stop }
  | { readonly kind: "notice"; readonly message: string }
  | { readonly kind: "answer"; readonly id: number; readonly result?: unknown; readonly error?: string };

type FromFrontend =
  | { readonly kind: "ask"; readonly id: number; readonly method: keyof Inspector; readonly args: unknown[] }
  | { readonly kind: "resume"; readonly resume: Resume }
  | { readonly kind: "interrupt" };

/** The engine's end. If the front end goes away, the program runs on. */
export function connectToFrontend(path: string): Frontend {
  const socket = nodeModule("net").connect(path);
  let interrupt = (): void => {};
  let current: { inspector: Inspector; resume(resume?: Resume): void } | undefined;
  const send = exchange<FromFrontend, FromEngine>(socket, async (message) => {
    if (message.kind === "interrupt") interrupt();
    else if (message.kind === "resume") current?.resume(message.resume);
    else if (current) {
      const { id, method, args } = message;
      try {
        send({ kind: "answer", id, result: await Reflect.apply(current.inspector[method], current.inspector, args) });
      } catch (error) {
        send({ kind: "answer", id, error: messageOf(error) });
      }
    }
  });
  socket.on("close", () => current?.resume());
  return {
    notice: (message) => send({ kind: "notice", message }),
    onInterrupt(listener) {
      interrupt = listener;
    },
    stopped: (stop, inspector) =>
      new Promise((resolve) => {
        const detach: Resume = { action: "detach", workItem: stop.workItem, breakpoints: [] };
        current = { inspector, resume: (resume) => resolve(resume ?? detach) };
        if (socket.destroyed) resolve(detach);
        else send({ kind: "stop", stop });
      }),
  };
}

/** The front end's. It sets the variable for the program, and gives what closes the socket. */
export function listenForEngines(frontend: Frontend): () => void {
  const folder = makeFolder();
  const cancelCleanUp = runIfKilled(["rm", "-rf", folder]);
  const path = join(folder, "socket");
  const sockets = new Set<Socket>();
  // The user deals with one process at a time.
  let previous = Promise.resolve();

  const serve = (socket: Socket): void => {
    const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
    let lastId = 0;
    const ask = (method: keyof Inspector, args: unknown[]): Promise<unknown> =>
      new Promise((resolve, reject) => {
        if (socket.destroyed) return reject(new Error("the program has ended"));
        waiting.set(++lastId, { resolve, reject });
        send({ kind: "ask", id: lastId, method, args });
      });
    const inspector = new Proxy({} as Inspector, {
      get:
        (_, method: keyof Inspector) =>
        (...args: unknown[]) =>
          ask(method, args),
    });
    const send = exchange<FromEngine, FromFrontend>(socket, (message) => {
      if (message.kind === "notice") frontend.notice(message.message);
      else if (message.kind === "stop") {
        previous = previous
          .then(async () => send({ kind: "resume", resume: await frontend.stopped(message.stop, inspector) }))
          .catch(() => void socket.destroy());
      } else {
        if (message.error === undefined) waiting.get(message.id)?.resolve(message.result);
        else waiting.get(message.id)?.reject(new Error(message.error));
        waiting.delete(message.id);
      }
    });
    socket.on("close", () => {
      sockets.delete(socket);
      for (const { reject } of waiting.values()) reject(new Error("the program has ended"));
    });
    sockets.add(socket);
  };

  const server = nodeModule("net").createServer(serve).listen(path);
  frontend.onInterrupt(() => {
    for (const socket of sockets) sendLine(socket, { kind: "interrupt" } satisfies FromFrontend);
  });
  process.env[DEBUG_VARIABLE] = path;
  return () => {
    server.close();
    for (const socket of sockets) socket.destroy();
    rmSync(folder, { recursive: true, force: true });
    cancelCleanUp();
  };
}

function makeFolder(): string {
  const parent = resolve(tmpdir());
  try {
    return mkdtempSync(join(Buffer.byteLength(parent) > LONGEST_PARENT_BYTES ? "/tmp" : parent, "cleat-debug-"));
  } catch (error) {
    throw new Error(
      `the debugger needs a temporary folder; set TMPDIR to one that you can write to (${messageOf(error)})`,
    );
  }
}

function exchange<In, Out>(socket: Socket, receive: (message: In) => void): (message: Out) => void {
  let unfinished = "";
  socket.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) receive(JSON.parse(line));
  });
  // Each end sees an error as the close that follows it.
  socket.on("error", () => {});
  return (message) => sendLine(socket, message);
}

function sendLine(socket: Socket, message: unknown): void {
  socket.write(`${JSON.stringify(message)}\n`);
}
