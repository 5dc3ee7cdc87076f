// A typed array as the runtime's host memory.

import type { Box } from "./box.ts";
import type { TransferCommand } from "./command.ts";
import type { Transfer } from "./host-memory.ts";

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** A command that moves all of `view`. The API makes no box that has gaps, so that is one copy. */
export function transferCommand(kind: TransferCommand["kind"], box: Box, view: ArrayBufferView): TransferCommand {
  const hostBytes = bytesOf(view);
  const deviceBytes = ({ segment, device }: Transfer) =>
    new Uint8Array(segment.buffer, device.offsetBytes, hostBytes.length);
  // An array whose memory has been transferred since the call is empty, and then nothing moves.
  const copy = (to: Uint8Array, from: Uint8Array, done: () => void) => {
    if (hostBytes.length > 0) to.set(from);
    done();
  };
  return {
    kind,
    box,
    host: {
      address: 0n,
      copyToDevice: (transfer, done) => copy(deviceBytes(transfer), hostBytes, done),
      copyFromDevice: (transfer, done) => copy(hostBytes, deviceBytes(transfer), done),
    },
  };
}
