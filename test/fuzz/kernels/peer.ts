// Runs a kernel on another implementation of OpenCL: the first that PyOpenCL finds.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { bytesOf } from "../../support/scalars.ts";
import { BUILD_OPTIONS } from "./generator/generate.ts";
import { RESULTS } from "./generator/launch.ts";
import script from "./peer.py?raw";
import type { Runner } from "./runners.ts";

let peer: ReturnType<typeof startPeer> | undefined;

function startPeer() {
  const child = spawn(process.env.PYTHON ?? "python3", ["-c", script], { stdio: ["pipe", "pipe", "inherit"] });
  return { requests: child.stdin, replies: createInterface(child.stdout)[Symbol.asyncIterator]() };
}

export const peerRunner: Runner = {
  name: "peer",
  async run(source, launch, args) {
    peer ??= startPeer();
    const data = Object.entries(args).map(([name, array]) => [name, Buffer.from(bytesOf(array)).toString("base64")]);
    const names = source.match(/fuzz\((.*)\)/)[1].match(/\w+(?=,|$)/g);
    const request = { ...launch, program: source, options: BUILD_OPTIONS, names, data: Object.fromEntries(data) };
    peer.requests.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await peer.replies.next();
    if (done) {
      peer = undefined;
      throw new Error("the peer crashed or hung");
    }
    const { error, buffers } = JSON.parse(value);
    if (error) throw new Error(error);
    for (const name of RESULTS) if (name in buffers) bytesOf(args[name]).set(Buffer.from(buffers[name], "base64"));
  },
};
