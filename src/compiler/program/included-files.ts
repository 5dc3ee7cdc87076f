// The files that one compilation includes. Each is read once, and kept for the program's binary.

import { SourceFile } from "../../support/source.ts";
import type { SourceInput } from "./program.ts";

export class IncludedFiles {
  /** Keyed by the path at which each file was found. */
  readonly texts = new Map<string, string>();
  private readonly files = new Map<string, SourceFile | undefined>();
  private readonly headers: ReadonlyMap<string, string>;
  private readonly readFile: SourceInput["readFile"];

  constructor({ headers = new Map(), readFile }: SourceInput) {
    this.headers = new Map(Array.from(headers, ([name, text]) => [withoutDots(name), text]));
    this.readFile = readFile;
  }

  find(path: string): SourceFile | undefined {
    if (!this.files.has(path)) {
      const text = this.headers.get(withoutDots(path)) ?? this.readFile?.(path);
      if (text !== undefined) this.texts.set(path, text);
      this.files.set(path, text === undefined ? undefined : new SourceFile(path, text));
    }
    return this.files.get(path);
  }
}

/** Resolves `.` and `..` in the name of a header held in memory, where no file system will. */
function withoutDots(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === ".." && parts.length > 0 && parts.at(-1) !== "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}
