// Where the `cleat` command starts. Every program under `cleat run` waits for two Node.js processes to start, one
// after the other, so the plain `cleat run PROGRAM` does without the parser of options. All else goes to main.ts.

import { HostProgram } from "../launcher/host-program.ts";
import { EXIT_FAILURE, warn } from "../os/node/output.ts";
import { optionsFromEnvironment, TRACE_FILE_VARIABLE } from "../platform/options.ts";
import { messageOf } from "../support/message-of.ts";
import { restoreCertificates } from "./shebang.ts";

async function start([command, ...words]: readonly string[]): Promise<void> {
  const isPlain = command === "run" && /^[^-]/.test(words[0] ?? "") && !process.env[TRACE_FILE_VARIABLE];
  const settings = isPlain ? optionsFromEnvironment(process.env) : undefined;
  if (settings && settings.timeout === undefined) (await HostProgram.prepare(words, settings)).become();
  await import("./main.ts");
}

restoreCertificates();
start(process.argv.slice(2)).catch((error: unknown) => {
  warn(messageOf(error));
  process.exitCode = EXIT_FAILURE;
});
