// A device that interprets machine form in the flat address model. It runs on any processor, and fails a launch that
// touches one byte outside its buffers, which a guard page would notice only at a page's edge.

import { compileForCpu } from "../../../src/compiler/pipelines/compile-for-cpu.ts";
import { observeFacts } from "../../../src/devices/jit/launch-facts.ts";
import { chooseLocalSize, formRuns, splitLaunch } from "../../../src/devices/shared/launch-shape.ts";
import { layOutVariables } from "../../../src/devices/shared/variable-layout.ts";
import {
  localArgumentBytes,
  writeLaunchBlock,
  writeValueArguments,
} from "../../../src/devices/shared/write-launch-block.ts";
import { volume } from "../../../src/ir/core/kernel.ts";
import { alignUp, LAUNCH, layOutArguments, SLACK_BYTES } from "../../../src/ir/core/launch-block.ts";
import type { Tier } from "../../support/tiers.ts";
import { interpret } from "../interpret.ts";
import { Fault, StrictMemory } from "../strict-memory.ts";

/** Regions lie far apart, and each straddles a multiple of 4 GiB. */
const addressOfRegion = (index: number): bigint => (BigInt(index + 1) << 40n) - 256n;
const [BLOCK, SCRATCH, VARIABLES] = [0, 1, 2].map(addressOfRegion);

/** `facts` override what the launch shows. */
export function interpretedTier(name: string, target, strategy: string, facts = {}): Tier {
  let regions = 3;
  const allocate = (sizeBytes: number) => ({
    address: addressOfRegion(regions++),
    range: { segment: { buffer: new ArrayBuffer(sizeBytes) }, offsetBytes: 0, sizeBytes },
    free() {},
  });
  const options = { target: { ...target, addressModel: "flat" }, strategy, verify: true };
  const device = {
    info: { target: { hasFma: true, subGroupSize: target.subGroupSize, maxWorkGroupSize: 4096 } },
    memory: { allocate },
    load: (program) => loadProgram(program, options, facts),
  };
  return { name, device: { strategy }, createDevice: () => device };
}

function loadProgram(program, options, facts) {
  const layout = layOutVariables(program.module);
  const variables = new Uint8Array(layout.sizeBytes);
  layout.initialise(variables, VARIABLES);
  const run = (kernelName: string, launch): void => {
    const { signature } = program.module.kernels.find((kernel) => kernel.signature.name === kernelName);
    for (const [index, part] of formRuns(splitLaunch(launch.globalSize, launch.localSize), 1).entries()) {
      const known = { ...observeFacts(launch, part, index > 0), ...facts };
      const kernel = compileForCpu(program, { ...options, kernelName, facts: known, offsetOf: layout.offsetOf });
      const memory = new StrictMemory();
      memory.map(VARIABLES, variables);
      runPart(kernel, signature, launch, part, memory);
    }
  };
  return {
    kernel: (name: string) => ({
      chooseLocalSize: (globalSize) => chooseLocalSize(globalSize, 1),
      launch(launch, done) {
        try {
          run(name, launch);
          done({});
        } catch (error) {
          if (!(error instanceof Fault)) throw error;
          done({ failure: error.message });
        }
      },
    }),
    release() {},
  };
}

function runPart({ entry, scratch }, signature, launch, part, memory: StrictMemory): void {
  const layout = layOutArguments(signature);
  const block = new Uint8Array(layout.blockBytes + SLACK_BYTES);
  block.set(writeLaunchBlock(launch, part, layout));
  writeValueArguments(block, 0, launch, layout);
  new DataView(block.buffer).setBigUint64(LAUNCH.programVariables, VARIABLES, true);
  memory.map(BLOCK, block);
  const perItem = scratch.bytesPerItem * alignUp(volume(part.localSize), 64);
  memory.map(SCRATCH, new Uint8Array(scratch.fixedBytes + localArgumentBytes(launch) + perItem));
  for (const { allocation, offsetBytes, sizeBytes } of launch.args.flatMap((arg) => arg.memory ?? [])) {
    const bytes = new Uint8Array(allocation.range.segment.buffer, offsetBytes, sizeBytes);
    memory.map(allocation.address + BigInt(offsetBytes), bytes);
  }
  interpret(entry, [[BLOCK], [SCRATCH], [0n], [BigInt(volume(part.groupCount))]], memory);
}
