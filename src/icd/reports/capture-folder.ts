// The folder that `--capture` names. A capture appears in it whole, by a rename, or not at all.

import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shortDigest } from "../../os/node/data-files.ts";
import { warn } from "../../os/node/output.ts";
import { messageOf } from "../../support/message-of.ts";
import type { CaptureStore } from "../../tools/check/capture.ts";
import { CAPTURE_FILE } from "../../tools/sim/capture-files.ts";
import type { SourceRoot } from "../sources/source-root.ts";

/** `failed` is called if a capture cannot be written. */
export function captureFolder(folder: string, root: SourceRoot, failed: () => void): CaptureStore {
  return {
    digest: shortDigest,
    save(name, files) {
      // Processes in different containers may have the same id.
      const partial = join(folder, `.partial-${crypto.randomUUID()}`);
      try {
        mkdirSync(partial, { recursive: true });
        for (const [file, bytes] of files) writePieces(join(partial, file), bytes);
        const path = join(moveToFreeName(partial, join(folder, name)), CAPTURE_FILE);
        return root.relativePathOf(path) ?? path;
      } catch (error) {
        if (existsSync(partial)) rmSync(partial, { recursive: true });
        warn(`cannot write the capture '${join(folder, name)}': ${messageOf(error)}`);
        failed();
        return undefined;
      }
    },
  };
}

/** Node writes less than 2 GiB in one call. */
function writePieces(path: string, bytes: Uint8Array): void {
  const pieceBytes = 2 ** 30;
  for (let at = 0; at === 0 || at < bytes.length; at += pieceBytes) {
    writeFileSync(path, bytes.subarray(at, at + pieceBytes), { flag: "a" });
  }
}

/** An earlier run, or another process, may have a capture of that name. A rename never replaces a folder in use. */
function moveToFreeName(from: string, wanted: string): string {
  for (let attempt = 1; ; attempt++) {
    const path = attempt === 1 ? wanted : `${wanted}.${attempt}`;
    try {
      renameSync(from, path);
      return path;
    } catch (error) {
      if (!existsSync(path)) throw error;
    }
  }
}
