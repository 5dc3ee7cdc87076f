// What a program or a shared library needs of the system that runs it, as binutils' readelf shows it.

import { execFileSync } from "node:child_process";

/** The oldest glibc that Cleat supports is 2.28. */
export const OLDEST_GLIBC_MINOR = 28;

export interface Requirements {
  /** As `process.arch` has it. Undefined for a processor that the package is not built for. */
  readonly arch: string | undefined;
  readonly libraries: readonly string[];
  /** N, of the newest symbol versions GLIBC_2.N and GLIBCXX_3.4.N. */
  readonly glibcMinor: number;
  readonly libstdcxxPatch: number;
}

const MACHINES: Readonly<Record<string, string>> = { "Advanced Micro Devices X86-64": "x64", AArch64: "arm64" };

export function requirementsOf(path: string): Requirements {
  const text = execFileSync("readelf", ["--file-header", "--dynamic", "--version-info", "--wide", path], {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C" },
    maxBuffer: Infinity,
  });
  const all = (pattern: RegExp): string[] => [...text.matchAll(pattern)].map((match) => match[1]);
  const newest = (pattern: RegExp): number => Math.max(0, ...all(pattern).map(Number));
  return {
    arch: MACHINES[all(/Machine: +(.*)/g)[0]],
    libraries: all(/\(NEEDED\).*\[(.*)\]/g),
    glibcMinor: newest(/Name: GLIBC_2\.(\d+)/g),
    libstdcxxPatch: newest(/Name: GLIBCXX_3\.4\.(\d+)/g),
  };
}
