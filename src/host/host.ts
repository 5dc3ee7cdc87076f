// What the CPU device needs from the JavaScript environment. node-host.ts provides it on Node.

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
  stop(): void;
}

export interface Host {
  /** The cores that this process may use. */
  countCores(): number;
  describeMachine(): Machine;
  /** Whether memory can be shared with threads. */
  readonly hasThreads: boolean;
  /** `source` is the text of a function, which the thread calls with its `ThreadPort`. */
  startThread(source: string, events: ThreadEvents): Thread;
  /** With relaxed SIMD allowed if it can be. `eagerly` asks for optimised code from the first call. */
  compileWasm(bytes: Uint8Array<ArrayBuffer>, eagerly: boolean): WebAssembly.Module;
  /** Calls `action` later, unless the process has nothing else to live for. */
  remind(delayMilliseconds: number, action: () => void): void;
}
