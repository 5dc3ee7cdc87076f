// The manual holds together: its links lead somewhere, and its index lists every page.

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const git = (...words) => execFileSync("git", words, { encoding: "utf8" }).trim().split("\n");
const pages = git("ls-files", "*.md");

const proseOf = (page) => readFileSync(page, "utf8").replace(/^ *```.*?^ *```/gms, "");

/** As GitHub makes them. */
function anchorsOf(page) {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

function linksOf(page) {
  const targets =
    proseOf(page)
      .replace(/`[^`]*`/g, "")
      .match(/(?<=\]\()[^):]+(?=\))/g) ?? [];
  return targets.map((target) => {
    const [path, anchor] = target.split("#");
    return { page, path: path ? join(dirname(page), path) : page, anchor };
  });
}

test("every relative link and anchor resolves", () => {
  const resolves = ({ path, anchor }) => existsSync(path) && (!anchor || anchorsOf(path).includes(anchor));
  expect(pages.flatMap(linksOf).filter((link) => !resolves(link))).toEqual([]);
});

test("the index lists every page", () => {
  const listed = ["docs/README.md", ...linksOf("docs/README.md").map(({ path }) => path)];
  expect(listed.sort()).toEqual(pages.filter((page) => page.startsWith("docs/")).sort());
});

test("every page that a source names exists", () => {
  const named = git("grep", "-ohE", "docs/[a-z/-]+\\.md");
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});
