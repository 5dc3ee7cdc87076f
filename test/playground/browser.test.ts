// The playground and the browser build of the library, in the Chromium that is on PATH.

import { type ChildProcess, execSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { delimiter, join, resolve } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { EXAMPLES } from "../../playground/gallery/examples.ts";
import { toFragment } from "../../playground/sketch.ts";

const executablePath = process.env.PATH.split(delimiter)
  .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")])
  .find(existsSync);
const PATIENCE = { timeout: 60_000 };
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

let command: ChildProcess;
let url: string;

beforeAll(async () => {
  execSync("npm run --silent build:playground", { env: { ...process.env, NODE_ENV: "production" } });
  command = spawn(process.execPath, ["dist/cli.js", "playground", "--port", "0"]);
  [url] = /http:\S+/.exec((await once(command.stdout, "data"))[0]);
});
afterAll(() => command?.kill());

/** 127.0.0.1, as Linux lists it. */
const LOOPBACK = "0100007F";

function addressesListeningOn(port: string) {
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync).map((path) => readFileSync(path, "utf8"));
  const listening = [...tables.join("").matchAll(/: (\w+):(\w+) \S+ 0A /g)];
  return listening.filter((row) => Number.parseInt(row[2], 16) === Number(port)).map((row) => row[1]);
}

test("the command serves its own files, isolated, and nothing else", async () => {
  expect(new URL(url).hostname).toBe("127.0.0.1");
  const { headers } = await fetch(url);
  if (process.platform === "linux") expect(addressesListeningOn(new URL(url).port)).toEqual([LOOPBACK]);
  // `fetch` would resolve the dots before it sends them.
  for (const path of ["/../cli.js", "/./../../package.json", "//index.html", resolve("package.json")]) {
    const [response] = await once(get(url, { path }), "response");
    expect(response.resume().statusCode).toBe(404);
  }
  for (const [name, value] of Object.entries(ISOLATION)) expect(headers.get(name)).toBe(value);
  for (const path of ["cli.js", "..%2fcli.js", "%"]) expect((await fetch(url + path)).status).toBe(404);
  expect(await (await fetch(`${url}licenses.md`)).text()).toContain("@codemirror/view");
  expect((await fetch(url, { method: "POST" })).status).toBe(405);
  const second = spawnSync(process.execPath, ["dist/cli.js", "playground", "--port", new URL(url).port]);
  expect([second.status, String(second.stderr)]).toEqual([2, expect.stringContaining("is in use")]);
});

describe.skipIf(!executablePath)("in Chromium", () => {
  let browser: Browser;
  let page: Page;
  let plainUrl: string;
  const pageErrors = [];

  // As any static server would serve dist/, but with isolation for those who ask.
  const plainServer = createServer((request, response) => {
    const [path, query] = request.url.split("?");
    const type = { css: "text/css", js: "text/javascript", mjs: "text/javascript" }[path.split(".").pop()];
    response.writeHead(200, { "Content-Type": type ?? "text/html", ...(query === "isolated" && ISOLATION) });
    response.end(path.includes(".") && existsSync(`dist${path}`) ? readFileSync(`dist${path}`) : "");
  });

  beforeAll(async () => {
    const { chromium } = await import("playwright-core");
    browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid?.() !== 0 });
    page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE.timeout);
    page.on("pageerror", (error) => pageErrors.push(error));
    await once(plainServer.listen(0, "127.0.0.1"), "listening");
    plainUrl = `http://127.0.0.1:${plainServer.address().port}/`;
  });
  afterAll(async () => {
    await browser?.close();
    plainServer.close();
    expect(pageErrors).toEqual([]);
  });

  const texts = (selector) => page.locator(selector).allTextContents();
  const status = () => page.textContent("#status:not(.busy)");
  const linkTo = (changes) => toFragment({ ...EXAMPLES[1].sketch, args: {}, ...changes });

  async function run() {
    await page.click("#run");
    return status();
  }

  async function openSketch(changes) {
    await page.goto(url + linkTo(changes));
    await expect.poll(status, PATIENCE).toMatch(/^Press Run/);
  }

  describe.each([true, false])("isolated: %s", (isolated) => {
    beforeAll(() => page.goto((isolated ? url : `${plainUrl}playground/index.html`) + linkTo({})));

    test("a race is shown on its line, and a barrier cures it", async () => {
      expect(await page.evaluate("crossOriginIsolated")).toBe(isolated);
      await page.selectOption("#gallery", "Missing barrier");
      expect(await status()).toMatch(/^\d findings?\./);
      expect(await texts('.finding-line[data-note^="data-race"]')).toContain("  tile[i] = data[get_global_id(0)];");
      expect(await page.getAttribute(".race", "aria-label")).toMatch(/^Work-items \d+ and \d+ both touch tile\[\d\]$/);

      await page.locator(".cm-line").nth(8).click();
      await page.keyboard.insertText("  barrier(CLK_LOCAL_MEM_FENCE);");
      expect(await run()).toMatch(/^No defects found/);
      expect(await texts(".finding-line, .finding")).toEqual([]);
      expect(await texts("td")).toEqual(Array.from({ length: 32 }, (_, index) => String(index ^ 7)));
    });

    test("Stop ends an endless loop, and the next kernel runs", async () => {
      await page.selectOption("#gallery", "Endless loop");
      await page.click("#run");
      await page.waitForTimeout(1000);
      expect(await page.textContent("#status")).toBe("Running…");
      await page.click("#stop");
      expect(await status()).toBe("Stopped.");
      // What is left is the worker that compiles as the user types, and its one idle thread.
      await expect.poll(() => page.workers().length, PATIENCE).toBe(isolated ? 2 : 1);
      await page.selectOption("#gallery", "Parallel sum");
      expect(await status()).toMatch(/^No defects found/);
      expect((await texts("td"))[0]).toBe(String((63 * 64) / 2));
    });
  });

  test("the faulty examples have findings, and the others have none", async () => {
    await openSketch({});
    const kinds = {};
    for (const { title } of EXAMPLES.filter(({ neverEnds }) => !neverEnds)) {
      await page.selectOption("#gallery", title);
      expect(await status()).toMatch(/Ran in/);
      expect(await page.locator(".view > :is(table, svg, canvas)").count()).toBe(1);
      const [heading] = await texts(".finding h2");
      if (heading) kinds[title] = heading.replace(/(once|\d+ times.*)$/, "");
    }
    expect(kinds).toEqual({
      "Missing barrier": "data-race",
      "Lost updates": "data-race",
      "Past the end": "out-of-bounds",
      "Unwritten variable": "uninitialized",
      "Divergent barrier": "barrier-divergence",
    });
  });

  test("errors show as they are typed, and HTML stays text", async () => {
    const markup = "<img id=intruder src=x>";
    await openSketch({ source: `kernel void k(global int *a) { printf("${markup}"); a[99] = 0; }\n`, globalSize: "8" });
    expect(await run()).toMatch(/^1 finding/);
    expect(await page.textContent(".printed")).toBe(markup.repeat(8));
    expect(await page.locator("#intruder").count()).toBe(0);

    await page.locator(".cm-line").last().click();
    await page.keyboard.insertText(`#error ${markup}`);
    await page.hover(".cm-lint-marker-error");
    expect(await page.textContent(".cm-diagnostic")).toContain(markup);
    await run();
    expect(await page.textContent("#report")).toContain(markup);
    expect(await page.locator("#intruder").count()).toBe(0);
  });

  test("the form gives every kind of argument, and a share link keeps it", async () => {
    const source = `typedef struct { int a; float2 b; } S;
      kernel void k(global long *out, long big, S s, read_only image2d_t in, sampler_t how, write_only image2d_t copy) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(copy, at, read_imagef(in, how, at));
        out[at.x] = big + s.a;
      }`;
    await openSketch({ source, globalSize: "2 x 1", localSize: "" });
    await page.getByLabel("big").fill("nine");
    await run();
    expect(await page.textContent("#report")).toContain("'big' is 'nine'");
    await page.getByLabel("big").fill("9007199254740993");
    await page.getByLabel("out", { exact: true }).fill("99999999999");
    await run();
    expect(await page.textContent("#report")).toContain("'out' would have 99999999999 elements");
    await page.getByLabel("out", { exact: true }).fill("");
    await page.getByLabel("Contents of in").selectOption("index");
    await page.click("#share");
    await page.reload();
    expect(await run()).toMatch(/^No defects found/);
    expect(await texts("td")).toEqual(["9007199254740994", "9007199254740994", "0, 0, 0, 0", "1, 1, 1, 1"]);
  });

  test.each(["isolated", "plain"])("the library runs on a page that is %s", async (query) => {
    await page.goto(`${plainUrl}?${query}`);
    // A string, which the test runner does not rewrite.
    const result = await page.evaluate(`(async () => {
      const { compile, openDevice } = await import("/library.browser.mjs");
      const program = await compile("kernel void k(volatile global int *a) { while (a[0] < 0) {} atomic_inc(a); }");
      const count = new Int32Array(1);
      await program.run("k", [count], { globalSize: 100000 });
      const signal = AbortSignal.timeout(100);
      const endless = crossOriginIsolated && program.run("k", [Int32Array.of(-1)], { globalSize: 1, signal });
      return [count[0], endless && (await endless.catch(({ name }) => name)), await openDevice({ type: "gpu" }).catch(String)];
    })()`);
    expect(result).toEqual([100000, query === "isolated" && "TimeoutError", expect.stringContaining("no GPU device")]);
  });
});
