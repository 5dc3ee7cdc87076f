// In each example project, the guilty test fails and the other passes. Once the defect is fixed, both pass.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { CLI, run } from "../icd/support.ts";
import { useProjects } from "./project.ts";

const PYTHON = "/usr/bin/python3";
const newProject = useProjects();

function copyOf(example) {
  const project = newProject();
  cpSync(`examples/${example}`, project.folder, { recursive: true });
  const fix = (name, wrong, right) => writeFileSync(project.path(name), project.read(name).replace(wrong, right));
  return { ...project, fix };
}

const hasPyOpenCL = spawnSync(PYTHON, ["-c", "import pyopencl, pytest"]).status === 0;

test.runIf(hasPyOpenCL)("pytest", async () => {
  const project = copyOf("python");
  const { status, stdout } = await project.cleat("check", PYTHON, "-m", "pytest");
  expect([status, stdout.match(/^FAILED \S+/gm)]).toEqual([1, ["FAILED test_smooth.py::test_part_of_a_group"]]);
  expect(stdout).toContain("smooth.cl:7:3: error: writes 4 bytes to out[100]");
  project.fix("smooth.cl", "out[i] =", "if (i < count) out[i] =");
  expect((await project.cleat("check", PYTHON, "-m", "pytest")).status).toBe(0);
});

test.runIf(hasPyOpenCL)("a NaN is traced to the overflow before it", async () => {
  const project = copyOf("nan");
  const { stderr } = await project.cleat("check", "--enable", "nan", "--capture", "saved", PYTHON, "softmax.py");
  expect(stderr.match(/^softmax.cl:\d+|computes .*(?=, which)/gm).slice(0, 4)).toEqual([
    "softmax.cl:6",
    "computes exp(120)",
    "softmax.cl:14",
    "computes inf / inf",
  ]);
  const script = `printf 'continue\nprint scores[i]\n' | "$@" debug saved/1-exponentiate/launch.sim`;
  const replay = await run(["sh", "-c", script, "sh", process.execPath, CLI], { cwd: project.folder });
  expect(replay.stderr).toContain("softmax.cl:6:18: error");
  expect(replay.stdout).toMatch(/work-item \(37,0,0\) in softmax.cl:6\n.*scores\[i\] = 120/s);
});

test.runIf(["/usr/bin/cmake", "/usr/include/gtest", "/usr/include/CL"].every(existsSync))(
  "CTest and GoogleTest",
  async () => {
    const project = copyOf("cmake");
    const cmake = (...words) => execFileSync("cmake", words, { cwd: project.folder });
    const buildAndCheck = () => {
      cmake("--build", "build");
      return project.cleat("check", "--per-process", "ctest", "--test-dir", "build", "--output-on-failure");
    };
    cmake("-B", "build", "-DCMAKE_BUILD_TYPE=Debug");
    const { stdout } = await buildAndCheck();
    expect(stdout.match(/\S+(?= \(Failed\))/g)).toEqual(["Histogram.TakesBothEnds"]);
    expect(stdout).toMatch(/histogram.cpp:12:\d+: error: .*bins\[10\].* at histogram.cpp:37\n/s);
    project.fix("histogram.cpp", "percentages[get_global_id(0)] / 10", "min($&, 9)");
    expect((await buildAndCheck()).status).toBe(0);
  },
);

test("Vitest", async () => {
  const project = copyOf("vitest");
  mkdirSync(project.path("node_modules"));
  symlinkSync(resolve("."), project.path("node_modules/cleat-opencl"));
  symlinkSync(resolve("node_modules/vitest"), project.path("node_modules/vitest"));
  const words = [process.execPath, resolve("node_modules/vitest/vitest.mjs"), "run", "--reporter=json"];
  const { stdout } = await run(words, { cwd: project.folder });
  expect(JSON.parse(stdout).testResults[0].assertionResults).toMatchObject([
    { title: "four values", status: "passed" },
    { title: "three values", status: "failed", failureMessages: [expect.stringContaining("[out-of-bounds]")] },
  ]);
});
