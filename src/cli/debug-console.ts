// The debugger's console on this process's standard input and output.

import { createInterface } from "node:readline";
import { Locator } from "../icd/sources/locator.ts";
import { SourceRoot } from "../icd/sources/source-root.ts";
import { stderr, stdout } from "../os/node/output.ts";
import { findSourceFile } from "../os/node/source-files.ts";
import { ConsoleState, ConsoleStop, type Terminal } from "../tools/debug/console/console.ts";
import type { Frontend } from "../tools/debug/protocol.ts";

/** Prompts only on a terminal. There it takes Ctrl-C as a key, so that the program gets no signal. */
export async function withConsole<T>(
  name: "cleat" | "oclgrind",
  work: (frontend: Frontend) => Promise<T>,
  simFile?: string,
): Promise<T> {
  const isTerminal = process.stdin.isTTY === true;
  const input = createInterface({ input: process.stdin, output: isTerminal ? process.stdout : undefined });
  const lines = input[Symbol.asyncIterator]();
  const state = new ConsoleState();
  let phase: "running" | "interrupted" | "stopped" | "detached" = "running";
  let interrupt = (): void => {};

  const terminal: Terminal = {
    print: (line) => stdout.write(`${line}\n`),
    readFile: findSourceFile,
    locate: name === "cleat" ? locateUnder(".", simFile) : undefined,
    async read(question) {
      if (isTerminal && input.terminal) {
        input.setPrompt(question ?? `(${name}) `);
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

function locateUnder(folder: string, simFile?: string): Terminal["locate"] {
  const locator = new Locator(new SourceRoot(folder), simFile);
  return (source, line) => {
    const { file = source.name, line: lineInFile = line } = locator.locateLine(source, line) ?? {};
    return `${file}:${lineInFile}`;
  };
}
