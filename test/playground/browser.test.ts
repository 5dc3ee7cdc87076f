// The playground and the browser build of the library, in the Chromium and the Firefox that are on PATH.

import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { EXAMPLES } from "../../playground/gallery/examples.ts";
import { toFragment } from "../../playground/sketch.ts";

const onPath = (...names) =>
  process.env.PATH.split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find(existsSync);
const executablePath = onPath("chromium", "chromium-browser");
const firefoxPath = onPath("firefox-esr", "firefox");
const PATIENCE = { timeout: 60_000 };
const ISOLATION = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

let command: ChildProcess;
let url: string;
let plainUrl: string;

// As any static server would serve dist/, but with isolation for those who ask.
const plainServer = createServer(async (request, response) => {
  if (request.method === "POST") plainServer.emit(request.url, await text(request));
  const [path, query] = request.url.split("?");
  const type = { css: "text/css", js: "text/javascript", mjs: "text/javascript" }[path.split(".").pop()];
  response.writeHead(200, { "Content-Type": type ?? "text/html", ...(query === "isolated" && ISOLATION) });
  const file = path === "/self-driving.html" ? `test/playground/fixtures${path}` : `dist${path}`;
  response.end(path.includes(".") && existsSync(file) ? readFileSync(file) : "");
});

beforeAll(async () => {
  command = spawn(process.execPath, ["dist/cli.js", "playground", "--port", "0"]);
  [url] = /http:\S+/.exec((await once(command.stdout, "data"))[0]);
  await once(plainServer.listen(0, "127.0.0.1"), "listening");
  plainUrl = `http://127.0.0.1:${plainServer.address().port}/`;
});
afterAll(() => {
  command?.kill();
  plainServer.close();
});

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
  const pageErrors = [];

  beforeAll(async () => {
    const { chromium } = await import("playwright-core");
    browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid?.() !== 0 });
    page = await newPage(await browser.newContext());
  });
  afterEach(() => expect(pageErrors.splice(0)).toEqual([]));
  afterAll(() => browser?.close());

  async function newPage(context) {
    const opened = await context.newPage();
    opened.setDefaultTimeout(PATIENCE.timeout);
    return opened.on("pageerror", (error) => pageErrors.push(error));
  }

  /** Runs `test` as a new visitor, whose browser has nothing stored. */
  async function asNewVisitor(options, test) {
    const [usual, context] = [page, await browser.newContext(options)];
    page = await newPage(context);
    try {
      await test();
    } finally {
      page = usual;
      await context.close();
    }
  }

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

  /** Runs a kernel that sets `out[i]` for each work-item. */
  async function compute(type, value, changes) {
    const index = "int i = get_global_id(1) * get_global_size(0) + get_global_id(0);";
    const source = `kernel void k(global ${type} *out) { ${index} out[i] = ${value}; }`;
    await openSketch({ source, localSize: "", check: false, ...changes });
    return run();
  }

  const source = async () => (await texts(".cm-line")).join("\n");
  const field = (label) => page.getByLabel(label, { exact: true });

  async function typeAtEnd(keys) {
    await page.locator(".cm-line").last().click();
    await page.keyboard.press("Control+End");
    await page.keyboard.type(keys);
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
      // What is left is the worker that analyses as the user types.
      await expect.poll(() => page.workers().length, PATIENCE).toBe(1);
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
      expect(await page.locator(".view :is(table, svg, canvas)").count()).toBe(1);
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

  describe("the user's work", { tags: ["long"] }, () => {
    async function startWork() {
      await openSketch({});
      await typeAtEnd("// mine");
      await field("Global size").fill("24");
    }

    async function expectWork(ending = "// mine") {
      await expect.poll(source, PATIENCE).toBe(EXAMPLES[1].sketch.source + ending);
      expect(await field("Global size").inputValue()).toBe("24");
    }

    test("survives a reload, and a new visit", () =>
      asNewVisitor({}, async () => {
        await startWork();
        await page.reload();
        await expectWork();
        page = await newPage(page.context());
        await page.goto(url);
        await expectWork();
      }));

    test("survives a reload after Share, and the link keeps what was shared", () =>
      asNewVisitor({}, async () => {
        await startWork();
        await page.click("#share");
        const link = page.url();
        await typeAtEnd(" too");
        expect(page.url()).toBe(url);
        await page.reload();
        await expectWork("// mine too");
        await page.goto(link);
        await expectWork();
        await page.click("#back");
        await expectWork("// mine too");
      }));

    test("comes back after an example is chosen, by arrow key too, and edited", () =>
      asNewVisitor({}, async () => {
        await startWork();
        await page.selectOption("#gallery", "Endless loop");
        expect(await source()).not.toContain("// mine");
        await page.reload();
        await page.click("#back");
        await expectWork();

        await page.press("#gallery", "ArrowDown");
        await expect.poll(source).not.toContain("// mine");
        await page.goBack();
        await expectWork();

        await page.selectOption("#gallery", "Endless loop");
        await typeAtEnd("// other");
        const drafts = page.locator('optgroup[label="Your work"] option');
        expect(await drafts.count()).toBe(2);
        await page.selectOption("#gallery", await drafts.last().getAttribute("value"));
        await expectWork();
        page.once("dialog", (dialog) => dialog.accept());
        await page.click("#delete");
        await expect.poll(source).toContain("// other");
        expect(await drafts.count()).toBe(1);
      }));

    test("survives a damaged link, and a second tab", () =>
      asNewVisitor({}, async () => {
        await startWork();
        const first = page;
        page = await newPage(page.context());
        await page.goto(`${url}#v1=cut`);
        expect(await status()).toBe("The link could not be opened.");
        await expectWork();
        await typeAtEnd(" second");
        const second = page;
        page = first;
        await page.waitForFunction(() => Object.values(localStorage).join().includes("mine second"));
        await typeAtEnd(" first");
        await page.reload();
        await expectWork("// mine first");
        page = second;
        await page.reload();
        await expectWork("// mine second");
      }));

    test("is read from storage of version 1, and other versions are left alone", () =>
      asNewVisitor({}, async () => {
        const sketch = { ...EXAMPLES[1].sketch, source: `${EXAMPLES[1].sketch.source}// mine`, globalSize: "24" };
        const later = '{"version":2,"savedAt":2}';
        await openSketch({});
        await page.evaluate((entries) => void Object.assign(localStorage, entries), {
          "cleat-playground/draft/a": JSON.stringify({ version: 1, savedAt: 1, sketch }),
          "cleat-playground/draft/b": later,
        });
        await page.goto(url);
        await expectWork();
        await typeAtEnd("!");
        expect(await page.evaluate('localStorage["cleat-playground/draft/b"]')).toBe(later);
      }));

    test("is kept on the page, with a warning, when storage is full", () =>
      asNewVisitor({}, async () => {
        await page.addInitScript('Storage.prototype.setItem = () => { throw new Error("full"); }');
        await startWork();
        expect(await page.isVisible("#unsaved")).toBe(true);
        await page.selectOption("#gallery", "Endless loop");
        await page.click("#back");
        await expectWork();
      }));
  });

  test("a link that release 0.1.0 made opens whole", async () => {
    await page.goto(url + readFileSync("test/playground/fixtures/link-v1.txt", "utf8").trim());
    await expect.poll(source).toContain("// Σ of each group ✓");
    expect(await run()).toMatch(/^No defects found/);
    expect(await texts("td")).toEqual(["9007199254740063", "9007199254740223"]);
  });

  test("a buffer whose size is one number is drawn in the launch's rows", async () => {
    const launch = { globalSize: "640 x 480", args: { out: { text: "307200" } }, view: "image" };
    await compute("int", "get_global_id(0)", launch);
    const [width, height, top, bottom] = await page.$eval("canvas", (canvas) => {
      const row = (y) => canvas.getContext("2d").getImageData(0, y, 640, 1).data.join();
      return [canvas.width, canvas.height, row(0), row(479)];
    });
    expect([width, height, bottom]).toEqual([640, 480, top]);
  });

  test("a plot has whole labels, and shows every extreme", async () => {
    const plot = (type, value, globalSize) => compute(type, value, { globalSize, view: "plot" });
    const heights = async () => (await page.getAttribute(".plot path", "d")).match(/(?<=,)[\d.]+/g).map(Number);
    await plot("int", "i * i * i", "1001");
    expect(await texts(".y-axis span")).toEqual(["1000000000", "0"]);
    const [card, label, drawing] = await Promise.all(
      [".output", ".y-axis span", ".plot svg"].map((selector) => page.locator(selector).first().boundingBox()),
    );
    expect(label.x).toBeGreaterThan(card.x);
    expect(label.x + label.width).toBeLessThan(drawing.x);
    await plot("int", "i % 2", "4096");
    expect(await heights()).toEqual(Array.from({ length: 2048 }, (_, index) => (index % 2 ? 0 : 1000)));
    await plot("float", "i == 7777", "10000");
    expect((await heights()).filter((y) => y === 0)).toHaveLength(1);
    await plot("float", "NAN", "16");
    expect(await page.textContent(".view")).toBe("There is nothing to plot: every value is NaN or infinite.");
  });

  test("a result is marked as old while the kernel or its form differs", async () => {
    expect(await compute("int", "i", { check: true })).toMatch(/^No defects found/);
    await typeAtEnd("!");
    expect(await page.textContent("#status.stale")).toMatch(/^This result is old/);
    await page.keyboard.press("Backspace");
    expect(await page.textContent("#status.good")).toMatch(/^No defects found/);
    await field("Global size").fill("8");
    expect(await status()).toMatch(/^This result is old/);
  });

  const SUMS = `kernel void k(global int *out, local int *tile) {
    tile[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) for (int i = 0; i < get_local_size(0); i++) out[get_group_id(0)] += tile[i];
  }`;

  test("a local argument with no size has one group's worth", async () => {
    await openSketch({ source: SUMS, globalSize: "1048576", localSize: "", check: false });
    expect(await run()).toMatch(/^Ran in .* in groups of 64/);
    await openSketch({ source: SUMS.replace("tile[i]", "tile[i + 1]"), globalSize: "128", localSize: "" });
    await run();
    expect(await page.textContent(".finding")).toContain("64 elements");
  });

  test.each([1, 6])("an automatic local size gives the same numbers on %i cores", (cores) =>
    asNewVisitor({}, async () => {
      // The worker that runs kernels is the one that counts the cores.
      await page.route("**/main-*.js", async (route) => {
        const response = await route.fetch();
        const patch = `Object.defineProperty(navigator, "hardwareConcurrency", { value: ${cores} });`;
        await route.fulfill({ response, body: patch + (await response.text()) });
      });
      await openSketch({ source: SUMS, globalSize: "192", localSize: "", args: { out: { text: "4" } } });
      await run();
      expect(await texts("td")).toEqual(["64", "64", "64", "0"]);
      expect(await page.workers().at(1).evaluate("navigator.hardwareConcurrency")).toBe(cores);
    }),
  );

  test("a link whose source has an error shows its form", async () => {
    const args = { out: { text: "7", fill: "ones" }, gain: { text: "2.5" } };
    const expectForm = async () => {
      expect([await field("out").inputValue(), await field("gain").inputValue()]).toEqual(["7", "2.5"]);
      expect(await field("Contents of out").inputValue()).toBe("ones");
    };
    await openSketch({ source: "kernel void k(global float *out, float gain, int n) { out[0] = oops }", args });
    await expect.poll(() => texts(".parameters code"), PATIENCE).toEqual(["float* out", "float gain", "int n"]);
    await expectForm();
    await openSketch({ source: "kernel void k(global float *out float gain) {}", args });
    await page.waitForSelector(".cm-lint-marker-error");
    await expectForm();
  });

  test("on a phone, fields are readable, and a tap shows the result or an error", () =>
    asNewVisitor({ viewport: { width: 390, height: 700 }, hasTouch: true, isMobile: true }, async () => {
      const name = "the_number_of_particles_in_each_cell_of_the_grid_before_sorting";
      await openSketch({ source: `kernel void k(global int *${name}) {\n${"\n".repeat(30)}  ${name}[0] = 1;\n}\n` });
      expect((await field(name).boundingBox()).width).toBeGreaterThan(150);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(390);
      await page.tap("#run");
      await status();
      await expect.poll(async () => (await page.locator("#status").boundingBox()).y).toBeLessThan(100);

      await openSketch({ source: "kernel void k(global int *out) {\n  out[0] = oops;\n}\n" });
      for (const error of [".cm-lintRange-error", ".cm-lint-marker-error"]) {
        // A tap can miss while the page is still scrolling or being laid out, so it is repeated, as a user's would be.
        const afterTapping = (target) => target.tap().then(() => texts(".explanation"));
        await expect
          .poll(() => afterTapping(page.locator(error)), PATIENCE)
          .toContain("use of undeclared identifier 'oops'");
        await expect.poll(() => afterTapping(page.locator(".cm-line").last()), PATIENCE).toEqual([]);
      }
    }));

  test("every element and printed line can be reached, and output that is missing has a note", async () => {
    await compute("int", "2 * i", { globalSize: "1200" });
    await page.getByRole("button", { name: "Next" }).click();
    expect((await texts("td")).at(-1)).toBe("2398");
    await field("Go to element").fill("1,199");
    expect(await texts("td")).toEqual(["2398"]);

    const printing = (count, then = "") =>
      `kernel void k(volatile global int *a) { for (int i = 1; i <= ${count}; i++) printf("%d\\n", i); ${then} }`;
    await openSketch({ source: printing(300000), globalSize: "1", localSize: "", check: false });
    await run();
    expect(await page.textContent(".warning")).toContain("its output is incomplete");
    const [, lines] = /of (\d+)/.exec(await page.textContent(".pager"));
    await field("Go to line").fill(lines);
    expect(await page.textContent(".printed")).toBe(`${lines}\n`);

    await openSketch({ source: printing(1, "while (!a[0]) {}"), globalSize: "1", localSize: "", check: false });
    await page.click("#run");
    await page.click("#stop");
    expect(await page.textContent("#report")).toContain("nothing that this run printed is shown");
  });

  test("a closing brace outdents, and a new page has nothing to undo", async () => {
    await page.goto("about:blank");
    await openSketch({ source: "void f(void) {" });
    await typeAtEnd("");
    await page.keyboard.press("Control+z");
    expect(await source()).toBe("void f(void) {");
    await page.keyboard.type("\n;\n}");
    expect(await source()).toBe("void f(void) {\n  ;\n}");
  });

  test("an ambiguous size gets a question, and a large hexadecimal ulong is exact", async () => {
    await compute("int", "i", { globalSize: "16,384" });
    expect(await page.textContent("#report")).toContain("Do you mean 16384, or 16 x 384?");
    const source = "kernel void k(global ulong *out, ulong key, ulong2 pair) { out[0] = key; out[1] = pair.y; }";
    const args = {
      out: { text: "2" },
      key: { text: "0xFFFFFFFFFFFFFFFEUL" },
      pair: { text: "[0, 0x8000000000000001]" },
    };
    await openSketch({ source, args, globalSize: "1", localSize: "" });
    await run();
    expect(await texts("td")).toEqual(["18446744073709551614", "9223372036854775809"]);
  });

  test.each([
    ["2 x 3", "get_global_id(0) == 0 && get_global_id(1) > 0", ["(0, 1)", "(0, 2)"]],
    ["200000", "get_global_id(0) >= 199998", ["199998", "199999"]],
  ])("the picture of a race over %s has both work-items' ids", async (globalSize, condition, ids) => {
    const source = `kernel void k(global int *out) { if (${condition}) out[0] += 1; }`;
    await openSketch({ source, globalSize, localSize: "", args: { out: { text: "1" } } });
    await run();
    const boxes = await page.locator(".race").first().locator(".work-item").all();
    expect((await Promise.all(boxes.map((box) => box.textContent()))).sort()).toEqual(ids);
    for (const box of boxes) {
      const [frame, label] = await box.evaluate(({ children }) => [...children].map((each) => each.getBBox().width));
      expect(label).toBeLessThan(frame);
    }
  });

  test("the blank kernel runs, and has hover and completion", async () => {
    await page.selectOption("#gallery", "Blank kernel");
    expect(await status()).toMatch(/^No defects found/);
    const { x, y, height } = await page.locator(".cm-line").nth(1).boundingBox();
    await page.mouse.move(x + 160, y + height / 2);
    expect(await page.textContent(".explanation code")).toBe("ulong get_global_id(uint)");
    await typeAtEnd("typedef struct { float radius; } Ball; float f(Ball b) { return b.");
    expect(await page.textContent(".cm-completionLabel")).toBe("radius");
    await page.click(".cm-completionLabel");
    expect(await source()).toMatch(/return b\.radius$/);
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

  test("the library's next run starts only when an aborted kernel has really stopped", async () => {
    await page.goto(`${plainUrl}?isolated`);
    const result = await page.evaluate(`(async () => {
      const { compile } = await import("/library.browser.mjs");
      const program = await compile("kernel void k(global int *a, int n) { while (n--) atomic_xchg(a + 1, 7); if (a[2]) for (;;) atomic_or(a, 1); }");
      const kept = program.device.createBuffer(Int32Array.of(0, 0, 1));
      const signal = AbortSignal.timeout(2000);
      const outcome = await program.run("k", [kept, 0], { globalSize: 1, signal }).catch(({ name }) => name);
      await kept.write(new Int32Array(3));
      await program.run("k", [kept, 1], { globalSize: 1 });
      return [outcome, ...(await kept.read())];
    })()`);
    expect(result).toEqual(["TimeoutError", 0, 7, 0]);
  });
});

// Playwright cannot drive a stock Firefox, so a page drives the playground and posts what it saw.
test.skipIf(!firefoxPath)("in Firefox, an example finds its race, and an edit survives a reload", async () => {
  const profile = mkdtempSync(join(tmpdir(), "cleat-firefox-"));
  const { hostname, port } = new URL(plainUrl);
  // Firefox's own requests to other hosts end at the test's server.
  const proxies = ["http", "ssl"].flatMap((kind) => [
    [`network.proxy.${kind}`, hostname],
    [`network.proxy.${kind}_port`, Number(port)],
  ]);
  const preferences = [
    ...proxies,
    ["network.proxy.type", 1],
    ["network.proxy.failover_direct", false],
    ["network.proxy.allow_bypass", false],
    ["network.dns.disabled", true],
  ];
  writeFileSync(
    join(profile, "user.js"),
    preferences.map((each) => `user_pref(${JSON.stringify(each).slice(1, -1)});\n`).join(""),
  );
  const firefox = spawn(
    firefoxPath,
    ["--headless", "--no-remote", "--profile", profile, `${plainUrl}self-driving.html`],
    {
      env: { ...process.env, HOME: profile },
      stdio: "ignore",
    },
  );
  try {
    const [seen] = await once(plainServer, "/seen", { signal: AbortSignal.timeout(100_000) });
    expect(JSON.parse(seen)).toEqual({
      picture: [640, 480],
      race: expect.stringMatching(/^Work-items \d+ and \d+ both touch tile/),
      sizeAfterReload: "16",
    });
  } finally {
    firefox.kill();
    await once(firefox, "exit");
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
});
