// The platform tag of a wheel (PEP 600), from what its binaries need.

import { OLDEST_GLIBC_MINOR, type Requirements } from "../native/elf.ts";
import { MACHINE_NAMES } from "../native/prebuilds.ts";

/** What every system that a manylinux tag covers has. */
const SYSTEM_LIBRARY = /^(lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so\.|ld-linux)/;

/** N of GLIBCXX_3.4.N, in the oldest libstdc++ among the main distributions that have at least this glibc. */
const LIBSTDCXX_BY_GLIBC = [
  { glibcMinor: 28, libstdcxxPatch: 25 },
  { glibcMinor: 31, libstdcxxPatch: 28 },
  { glibcMinor: 34, libstdcxxPatch: 29 },
  { glibcMinor: 35, libstdcxxPatch: 30 },
  { glibcMinor: 39, libstdcxxPatch: 33 },
];

/** `binaries` are by their paths. Throws if no tag would be true. */
export function platformTag(arch: string, binaries: ReadonlyMap<string, Requirements>): string {
  let minor = OLDEST_GLIBC_MINOR;
  for (const [path, { libraries, glibcMinor, libstdcxxPatch }] of binaries) {
    const system = LIBSTDCXX_BY_GLIBC.find((each) => each.libstdcxxPatch >= libstdcxxPatch);
    const foreign = libraries.filter((name) => !SYSTEM_LIBRARY.test(name));
    if (!system) foreign.push(`GLIBCXX_3.4.${libstdcxxPatch}`);
    if (!system || foreign.length > 0) {
      throw new Error(`${path} needs ${foreign.join(", ")}, which users may lack. See docs/guides/installing.md.`);
    }
    minor = Math.max(minor, glibcMinor, system.glibcMinor);
  }
  return `manylinux_2_${minor}_${MACHINE_NAMES[arch]}`;
}
