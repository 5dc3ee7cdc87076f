// `cleat playground`: serves the built playground to this machine. The files are read once, and a
// request only ever looks one up by name, so no path from a request reaches the file system.

import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { DIST_FOLDER } from "../../launcher/dist-folder.ts";
import { stdout } from "../../os/node/output.ts";

const ADDRESS = "127.0.0.1";
/** Fixed, so that a share link opens on another machine that runs the playground. */
const DEFAULT_PORT = 7411;

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
};

const HEADERS = {
  // These two isolate the page, which lets it share memory with threads.
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
  "Content-Security-Policy":
    "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self' blob:; style-src 'self' 'unsafe-inline'; img-src data:",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-cache",
};

export function define(command: Command): void {
  command
    .option("--port <N>", "the port to listen on, or 0 for any free one", parsePort, DEFAULT_PORT)
    .action(async ({ port }: { port: number }) => {
      const server = createFileServer(join(DIST_FOLDER, "playground")).listen(port, ADDRESS);
      await once(server, "listening").catch((error: NodeJS.ErrnoException) => {
        throw error.code === "EADDRINUSE" ? new Error(`port ${port} is in use; choose another with --port`) : error;
      });
      const url = `http://${ADDRESS}:${(server.address() as AddressInfo).port}/`;
      stdout.write(`The playground is at ${url} until you press Ctrl+C.\n`);
    });
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("It must be a whole number from 0 to 65535.");
}

function createFileServer(folder: string): Server {
  if (!existsSync(join(folder, "index.html"))) {
    throw new Error("the playground has not been built; run `npm run build:playground`");
  }
  const files = new Map(readdirSync(folder).map((name) => [`/${name}`, readFileSync(join(folder, name))]));
  return createServer(({ method, url = "" }, response) => {
    const [path] = url.split("?");
    const name = path === "/" ? "/index.html" : path;
    const body = files.get(name);
    if (method !== "GET" && method !== "HEAD") response.writeHead(405, { Allow: "GET, HEAD" }).end();
    else if (!body) response.writeHead(404).end();
    else
      response.writeHead(200, { ...HEADERS, "Content-Type": CONTENT_TYPES[extname(name)] ?? "text/plain" }).end(body);
  });
}
