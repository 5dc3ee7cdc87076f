// The build gives `cleat` a first line that suits this machine (see src/cli/shebang.ts). A package must suit any.

import { readFileSync, writeFileSync } from "node:fs";

if (["pack", "publish"].includes(process.env.npm_command ?? "")) {
  writeFileSync("dist/cli.js", readFileSync("dist/cli.js", "utf8").replace(/^#!.*/, "#!/usr/bin/env node"));
}
