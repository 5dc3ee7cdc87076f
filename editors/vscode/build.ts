// Builds the extension's dist/, from this folder: its bundle, and the licences of all that is in it.

import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { bundle, bundledFiles } from "../../scripts/bundle.ts";
import { renderNotices } from "../../scripts/notices.ts";

mkdirSync("dist", { recursive: true });
writeFileSync("dist/extension.js", await bundle("extension.ts", { external: ["vscode"], minify: true }));
writeFileSync("dist/licenses.md", renderNotices(bundledFiles));
copyFileSync("../../LICENSE", "dist/LICENSE");
