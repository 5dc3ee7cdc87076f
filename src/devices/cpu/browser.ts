// What `#pool` is in a browser, as `imports` in package.json tells the bundler.

import type { Pool } from "./pool.ts";

export function openLocalPool(): Pool | string {
  return "a browser cannot run machine code";
}
