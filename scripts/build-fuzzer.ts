// Bundles the kernel fuzzer for `npm run fuzz`.

import { mkdirSync, writeFileSync } from "node:fs";
import { bundle } from "./bundle.ts";

const script = await bundle("test/fuzz/kernels/run.ts", { format: "esm", packages: "external" });
mkdirSync("build", { recursive: true });
writeFileSync("build/fuzz.mjs", script);
