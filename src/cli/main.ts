// The `cleat` command. Each sub-command is a file whose `define` gives it its arguments, options and
// action. Only the one that is named gets loaded, so `cleat run` does not pay for the compiler.

import { Command, CommanderError } from "commander";
import { description, version } from "../../package.json";
import { EXIT_FAILURE, stderr, stdout, warn } from "../os/node/output.ts";
import { messageOf } from "../support/message-of.ts";

interface SubCommand {
  readonly summary: string;
  load(): Promise<{ define(command: Command): void }>;
}

const COMMANDS: Readonly<Record<string, SubCommand>> = {
  run: { summary: "run an OpenCL program with Cleat as its only platform", load: () => import("./commands/run.ts") },
  check: { summary: "run an OpenCL program, and report its defects", load: () => import("./commands/check.ts") },
  sim: { summary: "run and check one launch that a .sim file describes", load: () => import("./commands/sim.ts") },
  debug: { summary: "step through the kernels of a program or a .sim file", load: () => import("./commands/debug.ts") },
  dap: { summary: "serve the debugger to an editor", load: () => import("./commands/dap.ts") },
  lsp: { summary: "serve the language server to an editor", load: () => import("./commands/lsp.ts") },
  profile: {
    summary: "show where kernels spend their work, by source line",
    load: () => import("./commands/profile.ts"),
  },
  build: { summary: "compile a kernel source and print its diagnostics", load: () => import("./commands/build.ts") },
  playground: {
    summary: "serve the browser playground on this machine",
    load: () => import("./commands/playground.ts"),
  },
  devices: { summary: "show the devices, and what this machine lacks", load: () => import("./commands/devices.ts") },
  icd: { summary: "register Cleat with the system's OpenCL loader", load: () => import("./commands/icd.ts") },
};

async function main(args: readonly string[]): Promise<void> {
  const program = new Command("cleat")
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError: (text, write) => write(text.replace(/^error: /, "cleat: ")),
    });

  const named = args.find((word) => word !== "help");
  for (const [name, { summary, load }] of Object.entries(COMMANDS)) {
    const command = program.command(name).summary(summary).description(summary);
    if (name === named) (await load()).define(command);
  }
  await program.parseAsync(args, { from: "user" });
}

// Node would exit with 1, which stands for a defect in the user's program.
process.on("uncaughtException", (error) => {
  warn(`internal error: ${error.stack ?? error}`);
  process.exit(EXIT_FAILURE);
});

main(process.argv.slice(2)).catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_FAILURE;
    return;
  }
  warn(messageOf(error));
  process.exitCode = EXIT_FAILURE;
});
