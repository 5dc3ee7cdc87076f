// The checker under PyOpenCL, pytest and IPython. These need Debian's packages of those.

import { spawnSync } from "node:child_process";
import { totalmem } from "node:os";
import { describe, expect, test } from "vitest";
import { HAS_NATIVE } from "../support/tiers.ts";
import { useProjects } from "./project.ts";

const PYTHON = "/usr/bin/python3";
const has = (modules) => spawnSync(PYTHON, ["-c", `import ${modules}`]).status === 0;
const newProject = useProjects();

const SETUP = `import numpy, pyopencl, pyopencl.array as array, pyopencl.tools
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
mark = pyopencl.Program(queue.context, """
kernel void mark(global int *flags) {
  flags[get_global_id(0)] = 1;
}""").build().mark
`;
const SCANS = `import pyopencl.scan
x = array.arange(queue, 5003, dtype=numpy.int32)
array.cumsum(x).get()
pyopencl.scan.GenericScanKernel(
  queue.context, numpy.int32, arguments="int *x", input_expr="x[i]", is_segment_start_expr="i % 50 == 0",
  scan_expr="across_seg_boundary ? b : a + b", neutral="0", output_statement="x[i] = item")(x).wait()`;
const ownLine = ({ host }) => host.find(({ file }) => file === "app.py").line;
const check = (text, ...options) =>
  newProject({ "app.py": SETUP + text }).findings("check", ...options, PYTHON, "app.py");

describe.runIf(has("pyopencl"))("PyOpenCL", () => {
  test("a finding has the line of the string, and the line of the launch", async () => {
    const { findings } = await check("mark(queue, (5,), None, array.empty(queue, 4, numpy.int32).data)");
    expect(findings).toMatchObject([{ kind: "out-of-bounds", file: "app.py", line: 5, column: 3, launch: 1 }]);
    expect(findings.map(ownLine)).toEqual([7]);
  });

  test.runIf(HAS_NATIVE)("the host's own memory is used in place, and races in it are found", async () => {
    const { findings } = await check(`shift = pyopencl.Program(queue.context, """
kernel void shift(global int *to, global int *from) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }""").build().shift
data = numpy.zeros(64, numpy.int32)
shift(queue, (32,), None, pyopencl.SVM(data[32:]), pyopencl.SVM(data)).wait()
inPlace = pyopencl.Buffer(queue.context, pyopencl.mem_flags.USE_HOST_PTR, hostbuf=data)
shift(queue, (64,), None, inPlace, inPlace).wait()
assert list(data) == [1] * 32 + [2] * 32
shift(queue, (32,), None, pyopencl.SVM(data[1:]), pyopencl.SVM(data)).wait()`);
    expect([...new Set(findings.map(({ kind, launch }) => `${kind} in launch ${launch}`))]).toEqual([
      "data-race in launch 3",
    ]);
  });

  test.runIf(HAS_NATIVE && totalmem() > 20 * 2 ** 30)(
    "offsets past 4 GiB are checked, and too large a buffer is not misuse",
    async () => {
      const { findings } = await check(`far = pyopencl.Program(queue.context, """
kernel void far(global int *data, long last) {
  global int *ends[2] = {data, data + last};
  *ends[get_global_id(0)] = 1;
  data[last - 1] = get_global_id(0);
  if (get_global_id(0)) data[1] = data[last - 2] + ends[get_global_id(0)][1];
}""").build().far
far(queue, (2,), None, pyopencl.Buffer(queue.context, 0, 2 ** 32 + 16), numpy.int64(2 ** 30 + 3)).wait()
pyopencl.Buffer(queue.context, 0, 2 ** 40 - 1)`);
      expect(findings.map(({ kind, description }) => `${kind}: ${description}`)).toEqual([
        expect.stringMatching(/^data-race: writes 4 bytes to data\[1073741826\]/),
        expect.stringMatching(/^uninitialized: writes 4 bytes to data\[1\]/),
        expect.stringMatching(/^out-of-bounds: reads 4 bytes from data\[1073741828\]/),
        expect.stringMatching(/^incomplete: clCreateBuffer failed/),
      ]);
    },
  );

  test("each use of a library's kernel is a finding, with the line of its allocation", async () => {
    const { findings, stderr } = await check("x = array.empty(queue, 4, numpy.int32)\nx * 2\nx * 3");
    expect(findings.map((finding) => [ownLine(finding), ownLine(finding.related.at(-1))])).toEqual([
      [8, 7],
      [9, 7],
    ]);
    expect(stderr).toContain("app.py:7: note: the memory was allocated here");
  });

  test("a memory pool hides neither an overrun nor a stale read", async () => {
    const { findings } = await check(`pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
mark(queue, (1002,), None, array.empty(queue, 1001, numpy.int32, allocator=pool).data).wait()
array.empty(queue, 1001, numpy.int32, allocator=pool) * 2`);
    expect(findings.map(({ kind }) => kind)).toEqual(["out-of-bounds", "uninitialized"]);
  });

  test("unwritten-read is opt-in, and names the bytes", async () => {
    const text = "x = array.empty(queue, 6, numpy.int32)\nmark(queue, (4,), None, x.data)\nx[:4].get()\nx.get()";
    expect((await check(text)).findings).toEqual([]);
    const { findings } = await check(text, "--disable", "all", "--enable", "unwritten-read");
    expect(findings).toMatchObject([
      { kind: "unwritten-read", description: expect.stringContaining("bytes 16 to 23") },
    ]);
    expect(findings.map(ownLine)).toEqual([10]);
  });

  test("a linked program, with an image and SVM, is captured and replayed", async () => {
    const project = newProject({
      "app.py": `${SETUP}
context = queue.context
units = ["int index_of(float f) { return f; }", """int index_of(float);
kernel void k(read_only image2d_t image, sampler_t sampler, global int *out) {
  out[index_of(read_imagef(image, sampler, (int2)(1, 1)).x)] = 1;
}"""]
kernel = pyopencl.link_program(context, [pyopencl.Program(context, unit).compile() for unit in units]).k
image = pyopencl.image_from_array(context, numpy.float32([[0, 0], [0, 9]]))
sampler = pyopencl.Sampler(context, False, pyopencl.addressing_mode.CLAMP, pyopencl.filter_mode.NEAREST)
shared = pyopencl.csvm_empty(context, 8, numpy.int32)
kernel(queue, (1,), None, image, sampler, pyopencl.SVM(shared[2:])).wait()`,
    });
    const [first] = (await project.findings("check", "--capture", "saved", PYTHON, "app.py")).findings;
    expect(first).toMatchObject({
      kind: "out-of-bounds",
      description: expect.stringContaining("out[9]"),
      file: "app.py",
      line: 11,
    });
    expect((await project.findings("sim", first.capture)).findings).toMatchObject([
      { description: first.description, line: 11 },
    ]);
  });

  test("its own scans pass", async () => {
    expect(await check(SCANS)).toMatchObject({
      status: 0,
      findings: [],
    });
  });

  test("the sitecustomize that Cleat hides still runs", async () => {
    const project = newProject({ "site/sitecustomize.py": "print('customised')" });
    const { stdout } = await project.cleat("check", "sh", "-c", `PYTHONPATH=$PYTHONPATH:site ${PYTHON} -c pass`);
    expect(stdout).toBe("customised\n");
  });
});

test.runIf(has("pyopencl, xdist")).each([[[]], [["-n", "2"]]])(
  "pytest %j fails each guilty test, and no other",
  async (options) => {
    const project = newProject({
      "test_mark.py": `${SETUP}
def launch(items): mark(queue, (items,), None, array.empty(queue, 4, numpy.int32).data)
def test_before(): launch(4)
def test_guilty(): launch(5)
def test_between(): launch(3)
def test_guilty_again(): launch(6)
`,
    });
    const { status, stdout } = await project.cleat("check", PYTHON, "-m", "pytest", ...options);
    expect([status, stdout.match(/(?<=^FAILED test_mark.py::)\w+/gm).sort()]).toEqual([
      1,
      ["test_guilty", "test_guilty_again"],
    ]);
    expect(stdout).toContain("from 'launch' at test_mark.py:8");
  },
);

test.runIf(has("pyopencl, ipykernel"))("a notebook shows a report in its cell, each time", async () => {
  const faulty = "mark(queue, (5,), None, array.empty(queue, 4, numpy.int32).data);";
  const project = newProject({
    "cells.json": JSON.stringify([SETUP, faulty, "queue.finish()", faulty]),
    "notebook.py": `import json, jupyter_client
manager = jupyter_client.KernelManager(transport="ipc")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(60)
for cell in json.load(open("cells.json")):
    messages = []
    client.execute_interactive(cell, output_hook=messages.append, timeout=60)
    print(sum("[out-of-bounds]" in message["content"].get("text", "") for message in messages))
manager.shutdown_kernel()
`,
  });
  expect((await project.cleat("check", PYTHON, "notebook.py")).stdout).toBe("0\n1\n0\n1\n");
});
