// Builds a sketch and runs it.

import { type Device, openDevice } from "../../src/library/index.ts";
import { LibraryProgram } from "../../src/library/program.ts";
import { assert } from "../../src/support/assert.ts";
import { messageOf } from "../../src/support/message-of.ts";
import { FILE_NAME, type Outcome } from "../protocol.ts";
import type { Sketch } from "../sketch.ts";
import { prepareArgument } from "./arguments.ts";
import { automaticLocalSize, parseSizes } from "./sizes.ts";

/** One that checks, and one that does not. */
const devices = new Map<boolean, Device>();
/** What the current run has said. */
let log: { printed: string; readonly warnings: string[] } = { printed: "", warnings: [] };

/** Throws if the kernel cannot be launched. A launch that fails still has an outcome, with what it printed. */
export async function run(sketch: Sketch): Promise<Outcome> {
  const device = await deviceFor(sketch.check);
  const program = await device.compile(sketch.source, { buildOptions: sketch.buildOptions, fileName: FILE_NAME });
  // Arguments are made from the kernel's signature, which the public API does not give.
  assert(program instanceof LibraryProgram, "the device gives its own programs");
  const owned: { dispose(): void }[] = [program];
  try {
    const kernel = program.signatures.find(({ name }) => name === sketch.kernel) ?? program.signatures.at(0);
    if (!kernel) throw new Error("the source has no kernel");
    const globalSize = parseSizes("the global size", sketch.globalSize);
    const localSize = sketch.localSize.trim()
      ? parseSizes("the local size", sketch.localSize)
      : (kernel.requiredWorkGroupSize?.slice(0, globalSize.length) ?? automaticLocalSize(globalSize));
    const prepared = kernel.params.map((param) =>
      prepareArgument(param, { sketch, globalSize, localSize, device, owned }),
    );
    const args = prepared.map(({ argument }) => argument);
    log = { printed: "", warnings: [] };
    try {
      const { milliseconds, findings } = await program.run(kernel.name, args, { globalSize, localSize });
      const outputs = await Promise.all(prepared.flatMap(({ read }) => (read ? [read()] : [])));
      return { milliseconds, localSize, findings, outputs, ...log };
    } catch (error) {
      return { failure: messageOf(error), milliseconds: 0, localSize, findings: [], outputs: [], ...log };
    }
  } finally {
    for (const resource of owned) resource.dispose();
  }
}

async function deviceFor(check: boolean): Promise<Device> {
  const onPrint = (text: string): void => {
    log.printed += text;
  };
  const device =
    devices.get(check) ?? (await openDevice({ check, onPrint, onWarning: (text) => log.warnings.push(text) }));
  devices.set(check, device);
  return device;
}
