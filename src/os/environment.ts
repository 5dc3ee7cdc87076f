// What the CPU device needs from the JavaScript environment. `#os` is node-environment.ts or
// browser-environment.ts, as `imports` in package.json tells the bundler.

export interface Machine {
  readonly processorName: string;
  /** 0 when unknown. */
  readonly clockMegahertz: number;
  readonly memoryBytes: number;
}

/** Where a native kernel is in this process. Unlike a function, it can be sent to a thread. */
export interface NativeEntry {
  readonly addonPath: string;
  readonly address: number;
}

/** Throws where WebAssembly would trap. */
export type NativeCall = (launchBlock: number, scratch: number, first: number, count: number) => void;

export interface NativeCaller {
  /** For the thread that calls this. */
  bindNative(entry: NativeEntry, memory: WebAssembly.Memory): NativeCall;
}

export interface NativeCode {
  readonly entry: NativeEntry;
  unload(): void;
}

/** Each method takes a C file and the flags that it needs, and fails with an error that says why. */
export interface NativeToolchain {
  /** The 32-bit lanes in a hardware vector. */
  readonly lanes: number;
  readonly description: string;
  build(source: string, flags: readonly string[]): NativeCode;
  /** Looks only in the cache. */
  findBuilt(source: string, flags: readonly string[]): NativeCode | undefined;
  buildInBackground(source: string, flags: readonly string[]): Promise<NativeCode>;
}

/** A worker thread's view of the world. */
export interface ThreadPort extends NativeCaller {
  onMessage(receive: (message: unknown) => void): void;
  post(message: unknown): void;
}

export interface ThreadEvents {
  message(message: unknown): void;
  /** The thread could not start, or ended unasked. */
  died(reason: string): void;
}

export interface Thread {
  post(message: unknown): void;
  /** Whether the process has to wait for this thread before it exits. At first it does not. */
  keepAlive(needed: boolean): void;
  /** Settles when the thread has ended, if the environment tells. */
  stop(): Promise<void>;
}

export interface Environment extends NativeCaller {
  /** The cores that this process may use. */
  countCores(): number;
  describeMachine(): Machine;
  /** Whether memory can be shared with threads. */
  readonly hasThreads: boolean;
  /** `source` is the text of a function, which the thread calls with its `ThreadPort`. */
  startThread(source: string, events: ThreadEvents): Thread;
  /** With relaxed SIMD allowed if it can be. `eagerly` asks for optimised code from the first call. */
  compileWasm(bytes: Uint8Array<ArrayBuffer>, eagerly: boolean): WebAssembly.Module;
  /** Whether eager compilation moves arithmetic far from the loads that feed it, but never duplicates it. */
  readonly wasmNeedsSchedulingBarriers: boolean;
  /** Throws an error that says why, if there can be no native code. */
  openToolchain(): NativeToolchain;
  /** Calls `action` later, unless the process has nothing else to live for. */
  remind(delayMilliseconds: number, action: () => void): void;
}
