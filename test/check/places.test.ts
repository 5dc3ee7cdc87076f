// Findings name the user's own files, in every output and for suppressions.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import schema from "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
import Ajv from "ajv";
import { beforeAll, describe, expect, test } from "vitest";
import { Locator } from "../../src/icd/sources/locator.ts";
import { SourceRoot } from "../../src/icd/sources/source-root.ts";
import { CLEAN, DIST, libraryPath } from "../icd/support.ts";
import { useProjects } from "./project.ts";

const newProject = useProjects();

const LINES = ["kernel void scale(global float *x, float by) {", "  x[get_global_id(0)] *= by;", "}"];
const SOURCE = LINES.join("\n");
const HELPER = "float twice(float value) { return value + value; }\n";

test.each([
  ["a file", SOURCE, { "a/k.cl": SOURCE }, "a/k.cl:2:3"],
  ["a file with other line ends", SOURCE, { "k.cl": `\ufeff${LINES.join("\r\n")}` }, "k.cl:2:3"],
  ["a joined source", HELPER.repeat(9) + SOURCE, { "helper.cl": HELPER, "k.cl": SOURCE }, "k.cl:2:3"],
  [
    "the original, and not its copy",
    SOURCE,
    { "b/CMakeCache.txt": "", "b/k.cl": SOURCE, "src/cl/k.cl": SOURCE },
    "src/cl/k.cl:2:3",
  ],
  [
    "the original, and not a capture that also has the host's additions",
    SOURCE + HELPER,
    { "1-scale/launch.sim": "", "1-scale/program.cl": SOURCE + HELPER, "k.cl": SOURCE },
    "k.cl:2:3",
  ],
  ["the closer of two versions", SOURCE, { "a.cl": SOURCE.replace("scale", "shift"), "b.cl": SOURCE }, "b.cl:2:3"],
  ["a Python string", SOURCE, { "app.py": `import os\nS = """${SOURCE}"""` }, "app.py:3:3"],
  ["a template", SOURCE, { "app.py": `S = """\n${SOURCE.replace("scale", "%s")}""" % T` }, "app.py:3:3"],
  [
    "C literals with line ends",
    SOURCE,
    { "app.c": `char *s =\n${LINES.map((line) => `"${line}\\n"`).join("\n")};` },
    "app.c:3:4",
  ],
  [
    "C literals that make one line",
    LINES.join(""),
    { "app.c": LINES.map((line) => `"${line}"`).join("\n") },
    "app.c:2:4",
  ],
  ["Java's sum of literals", SOURCE, { "A.java": LINES.map((line) => `"${line}\\n"`).join(" +\n") }, "A.java:2:4"],
  [
    "no file that only shares its line",
    HELPER.repeat(3) + SOURCE,
    { "other.cl": `${HELPER}void f() { ${LINES[1]} f(); }` },
    undefined,
  ],
  ["no installed package", SOURCE, { "venv/site-packages/p.py": SOURCE }, undefined],
])("a source is found in %s", (_, text, files, expected) => {
  const lines = text.split("\n");
  const index = lines.findIndex((line) => line.includes("x[get"));
  const place = {
    file: "input.cl",
    line: index + 1,
    column: lines[index].indexOf("x[get") + 1,
    lineText: lines[index],
  };
  const locator = new Locator(new SourceRoot(newProject(files).folder));
  const [{ file, line, column, compiledAs }] = locator.locate({ stack: [place], related: [] }, [
    { text, files: new Map() },
  ]).stack;
  expect(compiledAs && `${file}:${line}:${column}`).toBe(expected);
});

const APP = `#include "cleat-cl.h"
static const char *source =
  "void put(global int *flags, int at) {\\n"
  "\\n"
  "  flags[at] = 1;\\n"
  "}\\n"
  "kernel void mark_all(global int *flags, int at) {\\n"
  "  flags[0] = get_global_id(0);\\n"
  "  if (get_global_id(0) == 0) put(flags, at);\\n"
  "}";
int main(void) {
  cl_context context = clCreateContextFromType(0, CL_DEVICE_TYPE_CPU, 0, 0, 0);
  cl_device_id device;
  clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, 0);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);
  cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
  clBuildProgram(program, 0, 0, 0, 0, 0);
  cl_kernel kernel = clCreateKernel(program, "mark_all", 0);
  cl_mem flags = clCreateBuffer(context, 0, 16, 0, 0);
  clSetKernelArg(kernel, 0, sizeof flags, &flags);
  for (int at = 1; at < 6; at++) {
    clSetKernelArg(kernel, 1, sizeof at, &at);
    clEnqueueNDRangeKernel(queue, kernel, 1, 0, &(size_t){2}, 0, 0, 0, 0);
  }
  clSetKernelArg(kernel, 2, 0, 0);
  return clFinish(queue);
}`;

describe.runIf(process.platform === "linux")("a C program", () => {
  const project = newProject({
    "src/app.c": APP,
    "old.supp": readFileSync(join(import.meta.dirname, "fixtures/version-1.supp")),
  });
  beforeAll(() => {
    const words = ["src/app.c", `-I${join(DIST, "c/icd")}`, libraryPath()];
    execFileSync("cc", [...words, "-g", "-o", "app"], { cwd: project.folder });
    execFileSync("cc", [...words, "-s", "-o", "stripped"], { cwd: project.folder });
  });
  const sarifOf = async (...words) => {
    await project.cleat("check", "--sarif", "out.sarif", ...words);
    const log = JSON.parse(project.read("out.sarif"));
    const ajv = new Ajv({ schemaId: "auto", validateSchema: false, meta: false });
    expect([ajv.validate(schema, log), ajv.errors]).toEqual([true, null]);
    return log.runs[0];
  };
  const placeOf = ({ locations: [{ physicalLocation }] }) =>
    `${physicalLocation.artifactLocation.uri}:${physicalLocation.region.startLine}`;

  test("has its lines in each finding, and rules that are generated silence them", async () => {
    const { findings, stderr } = await project.findings(
      "check",
      "--enable",
      "leak",
      "--gen-suppressions",
      "new.supp",
      "./app",
    );
    const of = (kind) => findings.find((finding) => finding.kind === kind);
    expect(of("out-of-bounds")).toMatchObject({
      file: "src/app.c",
      line: 5,
      stack: [{ line: 5 }, { line: 9 }],
      launch: 4,
      arguments: { at: "4" },
    });
    expect(["out-of-bounds", "api-misuse", "leak"].map((kind) => of(kind).host[0])).toEqual(
      [23, 25, 12].map((line) => ({ function: "main", file: "src/app.c", line })),
    );
    expect(stderr).toContain("  launch 4 (at = 4), from 'main' at src/app.c:23\n");
    expect(stderr).not.toContain("Oclgrind");
    expect(await project.cleat("check", "--enable", "leak", "--suppressions", "new.supp", "./app")).toEqual(CLEAN);
  });

  test("is silenced by the suppressions of release 0.1.0, which SARIF still lists", async () => {
    const { results, invocations } = await sarifOf("--suppressions", "old.supp", "./app");
    expect(invocations).toMatchObject([{ executionSuccessful: true, exitCode: 0 }]);
    expect(results.map(({ suppressions }) => suppressions[0].kind)).toEqual(["external", "external", "external"]);
    expect(results.map(placeOf).sort()).toEqual(["src/app.c:25", "src/app.c:5", "src/app.c:8"]);
  });

  test("gives every result of SARIF a place and a fingerprint, even with no debug information", async () => {
    const { results, tool } = await sarifOf("./stripped");
    expect(results.map(placeOf).sort()).toEqual(["src/app.c:5", "src/app.c:8", "stripped:1"]);
    expect(new Set(results.map(({ partialFingerprints }) => partialFingerprints["cleatFinding/v1"])).size).toBe(3);
    expect(tool.driver.rules.map(({ help }) => help.text)).toEqual(Array(3).fill(expect.any(String)));
  });

  test("is reported relative to --source-root", async () => {
    const { findings } = await project.findings(
      "check",
      "--source-root",
      "src",
      "--disable",
      "data-race,api-misuse",
      "./app",
    );
    expect(findings).toMatchObject([{ file: "app.c", host: [{ file: "app.c" }, {}] }]);
  });
});
