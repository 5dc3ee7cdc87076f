// Where the parts of the ICD are, for the programs that scripts/build.ts bundles into dist/.

/** These change with the C sources, and with the server's bundle. */
export interface BuildIdentity {
  readonly nativeDigest: string;
  readonly serverDigest: string;
}

/** Put in by the bundler. */
declare const BUILD: BuildIdentity;

export const LIBRARY_FILE = "libcleat.so";
export const SERVER_LOADER_FILE = "server.js";
export const SERVER_BUNDLE_FILE = "server-bundle.js";

/** Tells the loader to write the code cache instead of serving. */
export const WARM_UP_FLAG = "--warm-up";

/** Tells the loader to wait for a host. The variable tells the library where; see src/icd/server/standby.ts. */
export const STANDBY_FLAG = "--standby";
export const STANDBY_VARIABLE = "CLEAT_INTERNAL_STANDBY";

/** Tells the loader that it is in a compiler thread of the server. */
export const COMPILER_THREAD_FLAG = "--compiler-thread";

export function nativeDigest(): string {
  return BUILD.nativeDigest;
}

export function serverDigest(): string {
  return BUILD.serverDigest;
}

/** At the start of the code cache. */
export const CHECKSUM_BYTES = 8;

/** V8 checks only the length of the source, so the name has to tell bundles apart. */
export function codeCacheFile(): string {
  return `server-${BUILD.serverDigest}-${process.version}.cache`;
}
