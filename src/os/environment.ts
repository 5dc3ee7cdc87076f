// What the CPU devices need from the JavaScript environment. `#os` is node/environment.ts or
// browser/environment.ts, as `imports` in package.json tells the bundler.

export interface Machine {
  readonly processorName: string;
  /** 0 when unknown. */
  readonly clockMegahertz: number;
  readonly memoryBytes: number;
}

/** A worker thread's view of the world. */
export interface ThreadPort {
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
  /** Settles when the thread has ended. */
  stop(): Promise<void>;
}

/** Laid end to end. */
export type BlobParts = readonly (string | Uint8Array | Int32Array)[];

/** A cache that outlives the process, as a function from a key to its entry. It may lose anything, and never throws. */
export type BlobStore = (key: BlobParts) => { read(): Uint8Array | undefined; write(blob: BlobParts): void };

export interface Environment {
  /** The cores that this process may use. */
  countCores(): number;
  describeMachine(): Machine;
  /** Whether memory can be shared with threads. */
  readonly hasThreads: boolean;
  /** `script` is a module that was imported with `?thread`. The thread calls its `serve` with a `ThreadPort`. */
  startThread(script: string, events: ThreadEvents): Thread;
  /** With relaxed SIMD allowed if it can be. */
  compileWasm(bytes: Uint8Array<ArrayBuffer>): WebAssembly.Module;
}
