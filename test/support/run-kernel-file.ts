// Runs one kernel test file on one tier.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import type { Diagnostic } from "../../src/support/diagnostic.ts";
import { renderDiagnostics } from "../../src/support/render.ts";
import { checkExpectation } from "./expectations.ts";
import { prepareRun } from "./kernel-arguments.ts";
import { type ExpectedDiagnostic, parseKernelFile, type Run } from "./kernel-file.ts";
import { deviceFor, findings, LaunchFailure, TestProgram, tryBuild } from "./run-kernel.ts";
import type { Tier } from "./tiers.ts";

const FOLDER = fileURLToPath(new URL("../kernels/", import.meta.url));

/** As `AREA/name.cl`. */
export function listKernelFiles(): string[] {
  const paths = readdirSync(FOLDER, { recursive: true }).map((path) => path.replaceAll(sep, "/"));
  return paths.filter((path) => path.endsWith(".cl")).sort();
}

export function readKernelFile(path: string): string | undefined {
  return existsSync(join(FOLDER, path)) ? readFileSync(join(FOLDER, path), "utf8") : undefined;
}

export async function runKernelTest(name: string, source: string, tier: Tier): Promise<void> {
  const { options, runs, diagnostics, findings: expected } = parseKernelFile(source);
  const result = tryBuild(source, { name, options, tier, readFile: readKernelFile });
  checkDiagnostics(diagnostics, result.diagnostics);
  if (result.status !== "built") return;
  const program = new TestProgram(result.program, deviceFor({ tier }));
  findings.length = 0;
  try {
    for (const run of runs) {
      await checkRun(program, run, tier).catch((error) => {
        error.message += `\nin 'run: ${run.text.slice(0, 100)}'`;
        throw error;
      });
    }
  } finally {
    program.release();
  }
  if (tier.isChecked) checkFindings(expected);
}

/** Which side of a race comes second depends on the threads, so both count. */
function checkFindings(expected: readonly string[]): void {
  const found = findings.flatMap(({ kind, stack, related }) =>
    [stack, ...(kind === "data-race" ? [related[0].stack] : [])].map(([place]) => `${place.line}: ${kind}`),
  );
  const descriptions = findings.map(({ stack, description }) => `${stack[0].line}: ${description}`);
  expect([...new Set(found)].sort(), descriptions.join("\n")).toEqual([...expected].sort());
}

/** Every error must be expected. A warning need not be. */
function checkDiagnostics(expected: readonly ExpectedDiagnostic[], actual: readonly Diagnostic[]): void {
  const matches = ({ line, severity, text }: ExpectedDiagnostic, { span, ...found }: Diagnostic) =>
    found.severity === severity && found.message.includes(text) && span?.file.position(span.start).line === line;
  const surprises = actual.filter(
    (found) => found.severity === "error" && !expected.some((one) => matches(one, found)),
  );
  if (surprises.length > 0) throw new Error(`unexpected errors:\n${renderDiagnostics(surprises)}`);
  const missing = expected.find((one) => !actual.some((found) => matches(one, found)));
  if (missing) {
    throw new Error(`line ${missing.line} has no ${missing.severity} '${missing.text}'\n${renderDiagnostics(actual)}`);
  }
}

export async function checkRun(program: TestProgram, { settings, expectations }: Run, tier: Tier): Promise<void> {
  const run = prepareRun(settings, program.signature(settings.get("kernel")));
  if (expectations.includes("fails")) {
    await expect(program.run(run.setup)).rejects.toThrow(LaunchFailure);
    return;
  }
  const { output } = await program.run(run.setup);
  for (const text of expectations) {
    if (text !== "vectorised") {
      checkExpectation(text, run, output);
    } else if (tier.device.strategy === "vectorised") {
      const { vectorised, remark } = program.vectorise(run.setup);
      expect(vectorised, remark).toBe(true);
    }
  }
}
