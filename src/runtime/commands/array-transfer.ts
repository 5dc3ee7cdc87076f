// A typed array as the runtime's host memory.

import type { Transfer } from "../memory/host-memory.ts";
import type { Box } from "../memory/memory.ts";
import type { TransferCommand } from "./command.ts";

export function bytesOf(view: ArrayBufferView): Uint8Array {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** A command that moves all of `view`. The API makes no box that has gaps, so each piece is one copy. */
export function transferCommand(kind: TransferCommand["kind"], box: Box, view: ArrayBufferView): TransferCommand {
  const hostBytes = bytesOf(view);
  const copy = ({ region, host, segment, device }: Transfer, done: () => void): void => {
    // An array whose memory has been transferred since the call is empty, and then nothing moves.
    if (hostBytes.length > 0) {
      const here = hostBytes.subarray(host.offsetBytes, host.offsetBytes + region[0] * region[1] * region[2]);
      const there = new Uint8Array(segment.buffer, device.offsetBytes, here.length);
      if (kind === "write") there.set(here);
      else here.set(there);
    }
    done();
  };
  return {
    kind,
    box,
    host: {
      address: 0n,
      copyToDevice: copy,
      copyFromDevice: copy,
    },
  };
}
