import { expect, test } from "vitest";
import { devicesOfType } from "../../src/api/platform/device-type.ts";
import { createPlatform } from "../../src/platform/create-platform.ts";
import { environmentFromOptions, optionsFromEnvironment } from "../../src/platform/options.ts";
import * as CL from "../../src/runtime/constants.ts";

test("options pass through the environment unchanged", () => {
  const settings = { backend: "wasm", threads: 3, as: "gpu" };
  const environment = environmentFromOptions(settings);
  expect(environment).toEqual({ CLEAT_BACKEND: "wasm", CLEAT_THREADS: "3", CLEAT_AS: "gpu" });
  expect(optionsFromEnvironment({ ...environment, CLEAT_DEVICE: "" })).toEqual(settings);
});

test("a bad value is named, with what would do", () => {
  expect(() => optionsFromEnvironment({ CLEAT_BACKEND: "llvm" })).toThrow(
    "CLEAT_BACKEND is 'llvm', but must be auto, wasm or native",
  );
  for (const threads of [0, 1.5, -1, 1e6])
    expect(() => createPlatform({ threads })).toThrow(/threads is .* whole number/);
});

test("asking for only a GPU says that there is none", () => {
  expect(() => createPlatform({ device: "gpu" })).toThrow(/no GPU/);
});

test("the CPU can stand in for a GPU", () => {
  const platform = createPlatform({ as: "gpu" });
  expect(devicesOfType(platform, CL.DEVICE_TYPE_GPU)).toEqual(devicesOfType(platform, CL.DEVICE_TYPE_CPU));
  platform.close();
});

test.each([
  [{}, "cpu"],
  [{ as: "gpu" }, "gpu"],
  [{ claimsEveryType: true }, "any"],
])("a tool's device answers every request, and with %o its type is %s", (options, type) => {
  const platform = createPlatform({ ...options, tool: { observers: [] } });
  for (const asked of [CL.DEVICE_TYPE_CPU, CL.DEVICE_TYPE_GPU, CL.DEVICE_TYPE_ACCELERATOR])
    expect(devicesOfType(platform, asked).map((device) => device.reportedType.claims)).toEqual([type]);
  platform.close();
});
