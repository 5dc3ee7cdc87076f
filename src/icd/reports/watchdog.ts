// Work that must be done even if this process gets SIGKILL, which it cannot handle.
// A shell waits for a line, and runs the command if the pipe closes without one.

import { nodeModule } from "../../os/node/lazy-modules.ts";

/** Gives what calls it off. */
export function runIfKilled(command: readonly string[]): () => void {
  const shell = nodeModule("child_process").spawn("/bin/sh", ["-c", 'read -r line || "$@"', "sh", ...command], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // This process can do without it. With no descriptors to spare, there is not even a pipe.
  for (const source of [shell, shell.stdin]) source?.on("error", () => {});
  return () => void shell.stdin?.end("\n");
}
