// A worker that analyses and runs sketches, so that the page stays alive whatever a kernel does.

import { messageOf } from "../../src/support/message-of.ts";
import type { Reply, Request } from "../protocol.ts";
import { analyseSketch, complete, hover } from "./analysis.ts";
import { run } from "./run.ts";

const ACTIONS = { analyse: analyseSketch, hover, complete, run };

addEventListener("message", async ({ data: { id, action, sketch, offset } }: MessageEvent<Request>) => {
  try {
    postMessage({ id, answer: await ACTIONS[action](sketch, offset) } satisfies Reply);
  } catch (error) {
    postMessage({ id, error: messageOf(error) } satisfies Reply);
  }
});
