// Reads the directives in a kernel test's comments. README.md gives the format.

export interface Run {
  /** As written, for messages. */
  readonly text: string;
  /** Each NAME=VALUE, with the value still as text. */
  readonly settings: ReadonlyMap<string, string>;
  readonly expectations: string[];
}

export interface ExpectedDiagnostic {
  readonly line: number;
  readonly severity: string;
  readonly text: string;
}

const DIRECTIVE = /^[ \t]*\/\/ ?(options|run|expect):(.*(?:\n[ \t]*\/\/ {2,}.*)*)/gm;

export function parseKernelFile(source: string) {
  const options: string[] = [];
  const runs: Run[] = [];
  for (const [, kind, lines] of source.replaceAll("\r", "").matchAll(DIRECTIVE)) {
    const text = lines.replace(/\n[ \t]*\/\/ +/g, " ").trim();
    if (kind === "options") options.push(text);
    else if (kind === "run") runs.push({ text, settings: parseSettings(text), expectations: [] });
    else if (runs.length === 0) throw new Error(`'expect: ${text}' comes before any run`);
    else runs.at(-1).expectations.push(text);
  }

  const diagnostics: ExpectedDiagnostic[] = source.split("\n").flatMap((line, index) => {
    const comments = line.split("// ").slice(1);
    const matches = comments.map((comment) => /^(error|warning): (.*)/.exec(comment)).filter(Boolean);
    return matches.map(([, severity, text]) => ({ line: index + 1, severity, text: text.trim() }));
  });

  const findings = source.split("\n").flatMap((line, index) => {
    const kinds = /\/\/ finding: (.*)/.exec(line)?.[1].trim().split(", ") ?? [];
    return kinds.map((kind) => `${index + 1}: ${kind}`);
  });

  if (runs.length === 0 && diagnostics.length === 0) throw new Error("the file has no run, and expects no diagnostic");
  const idle = runs.find((run) => run.expectations.length === 0);
  if (idle && findings.length === 0) throw new Error(`'run: ${idle.text}' expects nothing`);
  return { options: options.join(" "), runs, diagnostics, findings };
}

/** Splits at the spaces that are outside all brackets. */
function parseSettings(text: string): Map<string, string> {
  const words = [""];
  let depth = 0;
  for (const character of text) {
    if ("([{".includes(character)) depth++;
    if (")]}".includes(character)) depth--;
    if (character === " " && depth === 0) words.push("");
    else words[words.length - 1] += character;
  }
  const pairs = words.filter(Boolean).map((word) => {
    const match = /^([\w-]+)=(.+)$/.exec(word);
    if (!match) throw new Error(`'${word}' is not NAME=VALUE`);
    return [match[1], match[2]];
  });
  return new Map(pairs);
}
