// Which thread compiles.

import { expect, test } from "vitest";
import { runsOnThread } from "../../src/devices/jit/compiler/placement.ts";

const SMALL = { maxThreads: 1, hasIdleThread: false, hasWarmThread: false, mainNanoseconds: 50e6 };

test.each([
  ["a brief recompile on a small machine", "recompile", 50e6, {}, false],
  ["a long one", "recompile", 1e9, {}, true],
  ["a brief one, once a thread is warm", "recompile", 50e6, { hasWarmThread: true }, true],
  ["a brief one, in a program that compiles much", "recompile", 50e6, { mainNanoseconds: 1e9 }, true],
  ["a brief one on a large machine", "recompile", 50e6, { maxThreads: 4, mainNanoseconds: 0 }, true],
  ["a launch while all threads are busy", "launch", 0, { hasWarmThread: true }, false],
  ["a launch while a warm thread is idle", "launch", 0, { hasWarmThread: true, hasIdleThread: true }, true],
  ["a launch while a cold one is", "launch", 0, { hasIdleThread: true }, false],
  ["a prefetch", "prefetch", 0, {}, true],
])("%s", (_, priority, expectedNanoseconds, state, isOnThread) => {
  expect(runsOnThread(priority, expectedNanoseconds, { ...SMALL, ...state })).toBe(isOnThread);
});
