import { execFileSync } from "node:child_process";
import { chownSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildHost, CLEAN, CLI, DIST, libraryPath, run, temporaryFolder } from "../icd/support.ts";

const folder = temporaryFolder();
const cleat = (args: string[], env = {}) => run([process.execPath, CLI, ...args], { env });
/** In the script, `cleat` is the command. */
const shell = (script: string) => run(["bash", "-c", `cleat() { "$0" '${CLI}' "$@"; }; ${script}`, process.execPath]);
const failure = (message: RegExp) => ({ ...CLEAN, status: 2, stderr: expect.stringMatching(message) });

describe("cleat", () => {
  test("prints its version and its help", async () => {
    expect(await cleat(["--version"])).toEqual({ ...CLEAN, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
    expect(await cleat(["help", "run"])).toEqual({ ...CLEAN, stdout: expect.stringContaining("CLEAT_THREADS") });
  });

  test("ships the licences of what it bundles", () => {
    const notices = readFileSync(join(DIST, "licenses.md"), "utf8");
    expect(notices).toMatch(/## @vscode\/debugadapter .*Microsoft.*## commander .*Permission is hereby granted/s);
  });

  test.each([
    [[], /Usage: cleat/],
    [["rnu"], /^cleat: unknown command 'rnu'/],
    [["run"], /^cleat: missing required argument/],
    [["run", "--fast", "true"], /^cleat: unknown option '--fast'/],
    [["run", "--threads", "0", "true"], /^cleat: --threads is '0'/],
    [["devices", "--device", "gpu"], /^cleat: there is no GPU device/],
  ])("exits with 2 for %j", async (args, message) => {
    expect(await cleat(args)).toEqual(failure(message));
  });
});

describe.runIf(process.platform === "linux")("cleat run", () => {
  test("leaves the program's own options and bytes alone", async () => {
    const { stdout } = await shell(String.raw`cleat run --threads 1 printf '%s|' --threads -- '' $'\xff' | od -An -c`);
    expect(stdout.replace(/\s/g, "")).toBe("--threads|--||377|");
  });

  test("leaves its bytes alone as its parent too", async () => {
    const words = String.raw`sh -c 'printf "%s|" "$@" "$NAME"' sh $'\xe9\n' "it's" '\n$x' ''`;
    const { stdout } = await shell(
      String.raw`export NAME=$'\xff1'; cmp <(${words}) <(cleat check ${words}) && echo same`,
    );
    expect(stdout).toBe("same\n");
  });

  test.each([[[]], [["--threads=1"]]])(
    "passes on the variable that it hides from Node, with options %j",
    async (options) => {
      const script = 'echo "$NODE_EXTRA_CA_CERTS"; env | grep -c HIDDEN_CA';
      const env = { NODE_EXTRA_CA_CERTS: "/my company/$roots.pem" };
      expect((await run([CLI, "run", ...options, "sh", "-c", script], { env })).stdout).toBe(
        "/my company/$roots.pem\n0\n",
      );
    },
  );

  test("ends as the program does", async () => {
    expect(await cleat(["run", "--", "sh", "-c", "exit 7"])).toEqual({ ...CLEAN, status: 7 });
    expect(await cleat(["run", "sh", "-c", "kill -PIPE $$"])).toEqual({ ...CLEAN, status: null, signal: "SIGPIPE" });
    expect(await cleat(["run", "./nothing"])).toEqual(failure(/^cleat: cannot run '.\/nothing': No such file/));
  });

  test.each([
    ["check", "LICENSE", /: No such file or directory; .* write '.\/LICENSE'/],
    ["run", "launch.sim", /'cleat sim' runs/],
  ])("advises one who has written 'cleat %s %s'", async (command, name, advice) => {
    expect(await cleat([command, name])).toEqual(failure(advice));
  });

  test("passes on the descriptors that it was given, and no others", async () => {
    const bothEndsOfAPipe = "exec 5< <(:); exec 6>/dev/fd/5";
    const list = "sh -c 'ls /proc/$$/fd' 3</dev/null 40>/dev/null";
    const { stdout } = await shell(`${bothEndsOfAPipe}; ${list}; echo; cleat run ${list}`);
    const [direct, underCleat] = stdout.trim().split("\n\n");
    expect(direct.split("\n")).toEqual(expect.arrayContaining(["3", "5", "6", "40"]));
    expect(underCleat).toBe(direct);
  });

  test("has cleat devices name a limit on address space", async () => {
    expect((await shell("ulimit -v 4194304; cleat devices")).stdout).toMatch(/ulimit -v +4.0 GiB; .* 12 GiB/);
  });

  test("shows loaders Cleat alone", async () => {
    const script = 'cat "$OCL_ICD_VENDORS"*.icd; printenv OCL_ICD_FILENAMES || true';
    const outcome = await cleat(["run", "sh", "-c", script], { OCL_ICD_FILENAMES: "libother.so" });
    expect(outcome).toEqual({ ...CLEAN, stdout: `${libraryPath()}\n` });
  });

  test("lets a flag override its variable", async () => {
    const program = [buildHost(folder, libraryPath()), "describes_its_device"];
    const env = { CLEAT_THREADS: "5", CLEAT_AS: "gpu" };
    expect(await cleat(["run", "--threads", "3", ...program], env)).toEqual({ ...CLEAN, stdout: "3 gpu\n" });
    expect(await cleat(["run", ...program], { CLEAT_AS: "fpga" })).toEqual(failure(/CLEAT_AS is 'fpga'/));
  });
});

describe.runIf(process.platform === "linux")("cleat icd", () => {
  test("registers and unregisters", async () => {
    const env = { OCL_ICD_VENDORS: join(folder, "vendors") };
    const file = join(env.OCL_ICD_VENDORS, "cleat.icd");
    expect((await cleat(["icd", "install"], env)).status).toBe(0);
    expect(readFileSync(file, "utf8")).toBe(`${libraryPath()}\n`);
    expect((await cleat(["devices"], env)).stdout).toMatch(/Device 0: Cleat[\s\S]*registered +yes/);
    expect((await cleat(["icd", "uninstall"], env)).status).toBe(0);
    expect(existsSync(file)).toBe(false);
  });

  test("makes a folder with Cleat and the platforms that the loader would find", async () => {
    const [theirs, more] = ["theirs", "more"].map((name) => join(folder, `${name}-vendors`));
    for (const each of [theirs, more]) mkdirSync(each);
    const files = { "a.icd": "liba.so\n", "b.icd": "libb.so\n", "cleat.icd": "/old/libcleat.so\n", "notes.txt": "" };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(theirs, name), text);
    writeFileSync(join(more, "c.icd"), "libc.so\n");
    const listed = async (env, ...others) => {
      const made = (await cleat(["icd", "vendors", ...others], env)).stdout.trim();
      return readdirSync(made).map((name) => readFileSync(join(made, name), "utf8").trim());
    };
    const own = libraryPath();
    expect(await listed({ OCL_ICD_VENDORS: theirs }, more)).toEqual(["liba.so", "libb.so", "libc.so", own]);
    expect(await listed({ OCL_ICD_VENDORS: "b.icd", OPENCL_VENDOR_PATH: theirs })).toEqual(["libb.so", own]);
    expect(await listed({ OCL_ICD_VENDORS: "libd.so.1" })).toEqual(["libd.so.1", own]);
    expect(await listed({ OCL_ICD_VENDORS: join(folder, "none") })).toEqual([own]);
  });

  test.runIf(process.geteuid?.() === 0)(
    "is not registered by root from files that another user can change",
    async () => {
      const dist = join(folder, "theirs");
      cpSync(DIST, dist, { recursive: true, filter: (path) => !path.startsWith(join(DIST, "native")) });
      chownSync(join(dist, "server.js"), 65534, 65534);
      const env = { OCL_ICD_VENDORS: join(folder, "unused") };
      const outcome = await run([process.execPath, join(dist, "cli.js"), "icd", "install"], { env });
      expect([outcome, existsSync(env.OCL_ICD_VENDORS)]).toEqual([
        failure(/another user can change .*server.js/),
        false,
      ]);
    },
  );

  test("needs no compiler, and is installed in the cache if the package cannot be written to", async () => {
    const dist = join(folder, 'an "odd" folder é');
    cpSync(DIST, dist, { recursive: true, filter: (path) => !path.startsWith(join(DIST, "native")) });
    // Permissions would not stop root.
    writeFileSync(join(dist, "native"), "");
    const cache = join(folder, "cache");
    const copy = (args: string[], env = {}) =>
      run([process.execPath, join(dist, "cli.js"), ...args], { env: { XDG_CACHE_HOME: cache, ...env } });

    const library = (await copy(["icd", "path"], { PATH: "" })).stdout.trim();
    expect(library.startsWith(cache)).toBe(true);
    mkdirSync(join(folder, "copy"));
    execFileSync(buildHost(join(folder, "copy"), library), ["copies_rectangles"]);
    expect(await copy(["run", "true"])).toEqual(CLEAN);

    rmSync(join(dist, "prebuilds"), { recursive: true });
    expect(await copy(["run", "true"])).toEqual(failure(/has no ICD library or addon for linux-.*'npm start'/));
    expect((await copy(["devices"])).stdout).toMatch(/ICD library +missing: this copy of Cleat has no/);
  });
});
