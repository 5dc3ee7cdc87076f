// The debugger's console on this process's standard input and output.

import { createInterface } from "node:readline";
import { stderr, stdout } from "../os/node/output.ts";
import { ConsoleState, ConsoleStop, type Terminal } from "../tools/debug/console.ts";
import type { Frontend } from "../tools/debug/protocol.ts";

/** Prompts only on a terminal. There it takes Ctrl-C as a key, so that the program gets no signal. */
export async function withConsole<T>(prompt: string, work: (frontend: Frontend) => Promise<T>): Promise<T> {
  const isTerminal = process.stdin.isTTY === true;
  const input = createInterface({ input: process.stdin, output: isTerminal ? process.stdout : undefined });
  const lines = input[Symbol.asyncIterator]();
  const state = new ConsoleState();
  let phase: "running" | "interrupted" | "stopped" | "detached" = "running";
  let interrupt = (): void => {};

  const terminal: Terminal = {
    print: (line) => stdout.write(`${line}\n`),
    async read(question) {
      if (isTerminal && input.terminal) {
        input.setPrompt(question ?? prompt);
        input.prompt();
      }
      return (await lines.next()).value;
    },
  };
  input.on("SIGINT", () => {
    if (phase === "interrupted") process.kill(process.pid, "SIGTERM");
    else if (phase === "running") {
      phase = "interrupted";
      interrupt();
    }
  });
  try {
    return await work({
      notice: (message) => stderr.write(`cleat: ${message}\n`),
      onInterrupt(listener) {
        interrupt = listener;
      },
      async stopped(stop, inspector) {
        if (phase === "detached") return { action: "detach", workItem: stop.workItem, breakpoints: [] };
        phase = "stopped";
        const resume = await new ConsoleStop(state, terminal, stop, inspector).converse();
        phase = resume.action === "detach" ? "detached" : "running";
        if (phase === "detached") input.close();
        return resume;
      },
    });
  } finally {
    input.close();
    // An open pipe would keep the process alive.
    process.stdin.destroy();
  }
}
