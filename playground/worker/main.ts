// A worker that compiles and runs sketches, so that the page stays alive whatever a kernel does.

import { BuildError, type Device, openDevice } from "../../src/library/index.ts";
import { LibraryProgram } from "../../src/library/program.ts";
import { defined } from "../../src/support/assert.ts";
import { messageOf } from "../../src/support/message-of.ts";
import type { Analysis, Outcome, Reply, Request } from "../protocol.ts";
import type { Sketch } from "../sketch.ts";
import { outline, parseSizes, prepareArgument } from "./arguments.ts";

const devices = new Map<boolean, Device>();
let printed = "";

async function compile({ source, buildOptions }: Sketch, check: boolean): Promise<LibraryProgram> {
  const onPrint = (text: string): void => {
    printed += text;
  };
  const device = devices.get(check) ?? (await openDevice({ check, onPrint }));
  devices.set(check, device);
  const program = await device.compile(source, { buildOptions, fileName: "kernel.cl" });
  // The form is made from the kernels' signatures, which the public API does not give.
  return defined(program instanceof LibraryProgram ? program : undefined);
}

async function analyse(sketch: Sketch): Promise<Analysis> {
  try {
    const program = await compile(sketch, false);
    const analysis = { diagnostics: program.diagnostics, kernels: program.signatures.map(outline) };
    program.dispose();
    return analysis;
  } catch (error) {
    if (error instanceof BuildError) return { diagnostics: error.diagnostics };
    throw error;
  }
}

async function run(sketch: Sketch): Promise<Outcome> {
  const program = await compile(sketch, sketch.check);
  const owned: { dispose(): void }[] = [program];
  try {
    const kernel = program.signatures.find(({ name }) => name === sketch.kernel) ?? program.signatures.at(0);
    if (!kernel) throw new Error("the source has no kernel");
    const globalSize = parseSizes("the global size", sketch.globalSize);
    const localSize = sketch.localSize.trim() ? parseSizes("the local size", sketch.localSize) : undefined;
    const context = { sketch, globalSize, device: program.device, owned };
    const prepared = kernel.params.map((param) => prepareArgument(param, context));
    const args = prepared.map(({ argument }) => argument);
    printed = "";
    const { milliseconds, findings } = await program.run(kernel.name, args, { globalSize, localSize });
    const outputs = await Promise.all(prepared.flatMap(({ read }) => (read ? [read()] : [])));
    return { milliseconds, dimensions: globalSize.length, findings, outputs, printed };
  } finally {
    for (const resource of owned) resource.dispose();
  }
}

addEventListener("message", async ({ data: { id, action, sketch } }: MessageEvent<Request>) => {
  try {
    postMessage({ id, answer: await { analyse, run }[action](sketch) } satisfies Reply);
  } catch (error) {
    postMessage({ id, error: messageOf(error) } satisfies Reply);
  }
});
