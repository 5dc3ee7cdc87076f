// The licences of the packages whose code is in the bundles. Vite does the same for the playground.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** `inputs` are the paths of all that was bundled. Throws if a package has no licence to pass on. */
export function renderNotices(inputs: Iterable<string>): string {
  const folders = [...inputs].flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  const sections = [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    if (file === undefined) throw new Error(`${name} is bundled, but has no licence file`);
    return `## ${name} ${version} (${license})\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  const heading =
    "# Licences\n\nThe programs here include these packages. Those of the playground are in its own folder.\n";
  return [heading, ...sections].join("\n");
}
