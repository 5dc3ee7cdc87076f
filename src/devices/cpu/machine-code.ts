// Loads generated code into the pool's process. Its pages are writable first, and executable only afterwards.

import { alignUp } from "../../ir/core/launch-block.ts";
import { DeviceError } from "../../runtime/device.ts";
import { messageOf } from "../../support/message-of.ts";
import type { GeneratedCode } from "../jit/generate-code.ts";
import { type Pool, writeToPool } from "./pool.ts";
import { ACCESS, POOL, POOL_CALL } from "./pool-protocol.ts";

const MAX_STACK_BYTES = POOL.WORKER_STACK_BYTES - POOL.STACK_RESERVE_BYTES;

export interface MachineCode {
  readonly address: number;
  readonly sizeBytes: number;
  readonly entry: number;
  readonly stackBytes: number;
}

/** Throws a `DeviceError` if it cannot. */
export function loadCode(pool: Pool, { bytes, entryOffset, stackBytes }: GeneratedCode): MachineCode {
  if (stackBytes > MAX_STACK_BYTES) {
    throw new DeviceError(`its code needs ${stackBytes} bytes of stack, and the limit is ${MAX_STACK_BYTES}`);
  }
  const sizeBytes = alignUp(bytes.length, POOL.GUARD_BYTES);
  let address = 0;
  try {
    address = pool.call(POOL_CALL.MAP, sizeBytes);
    writeToPool(pool, address, bytes);
    pool.call(POOL_CALL.PROTECT, address, sizeBytes, ACCESS.EXECUTE);
  } catch (error) {
    if (address === 0) throw new DeviceError(`there is no memory for its code (${messageOf(error)})`);
    pool.call(POOL_CALL.UNMAP, address, sizeBytes);
    throw new DeviceError(
      `the system does not let this program make memory executable (${messageOf(error)}); ` +
        "allow that, or use --backend wasm (CLEAT_BACKEND=wasm)",
    );
  }
  return { address, sizeBytes, entry: address + entryOffset, stackBytes };
}

export function unloadCode(pool: Pool, { address, sizeBytes }: MachineCode): void {
  pool.call(POOL_CALL.UNMAP, address, sizeBytes);
}
