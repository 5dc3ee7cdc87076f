// Work that must be done even if this process gets SIGKILL, which it cannot handle.
// A shell waits for a line, and runs the command if the pipe closes without one.

import { nodeModule } from "../../os/node/lazy-modules.ts";

/** Returns a function that cancels it. */
export function runIfKilled(command: readonly string[]): () => void {
  const shell = nodeModule("child_process").spawn("/bin/sh", ["-c", 'read -r line || "$@"', "sh", ...command], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // The watchdog is optional. If descriptors have run out, the child has no pipe either.
  for (const source of [shell, shell.stdin]) source?.on("error", () => {});
  return () => void shell.stdin?.end("\n");
}
