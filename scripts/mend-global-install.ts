// Makes `npm install --global GIT_URL` work. To get the development dependencies, npm runs a second
// `npm install` in a temporary clone. That one inherits `--global`, and so replaces the folder that
// the package is about to be unpacked in with a link to the clone, which is then deleted.

import { lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const { _PACOTE_NO_PREPARE_, npm_config_global, npm_config_global_prefix, npm_package_name } = process.env;
const isInTemporaryClone = _PACOTE_NO_PREPARE_ !== undefined;

if (isInTemporaryClone && npm_config_global === "true" && npm_config_global_prefix && npm_package_name) {
  const modules = process.platform === "win32" ? "node_modules" : "lib/node_modules";
  const installed = join(npm_config_global_prefix, modules, npm_package_name);
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && realpathSync(installed) === realpathSync(".")) {
    unlinkSync(installed);
    mkdirSync(installed);
  }
}
