// Built programs, and the commands that one `run` turns into.

import type { KernelSignature } from "../ir/core/kernel.ts";
import { transferCommand } from "../runtime/commands/array-transfer.ts";
import type { LaunchCommand } from "../runtime/commands/command.ts";
import { Kernel } from "../runtime/objects/kernel.ts";
import { Program as RuntimeProgram } from "../runtime/objects/program.ts";
import { defined } from "../support/assert.ts";
import type { Diagnostic as CompilerDiagnostic } from "../support/diagnostic.ts";
import { renderDiagnostics } from "../support/render.ts";
import { ArgumentBinder, type StagedArray } from "./arguments.ts";
import { BuildError } from "./build-error.ts";
import { completion, type LibraryDevice } from "./device.ts";
import { Handle } from "./handle.ts";
import { checkLocalMemory, rangeFor } from "./launch-range.ts";
import type { CompileOptions, Diagnostic, Program, RunOptions, RunResult } from "./types.ts";
import { checkKeys, choose, mismatch, refuseExtra } from "./validation.ts";

export class LibraryProgram extends Handle<RuntimeProgram> implements Program {
  readonly kernelNames: readonly string[];
  readonly diagnostics: readonly Diagnostic[];

  static build(device: LibraryDevice, text: string, settings: CompileOptions): LibraryProgram {
    checkKeys("the options of compile()", settings, ["buildOptions", "fileName", "headers"]);
    const { buildOptions = "", fileName = "program.cl" } = settings;
    const headers = new Map(Object.entries(settings.headers ?? {}));
    const texts = [...Object.entries({ source: text, buildOptions, fileName }), ...headers];
    for (const [name, value] of texts) if (typeof value !== "string") throw mismatch(`'${name}'`, "a string", value);

    const program = new RuntimeProgram(device.context, { kind: "source", name: fileName, text });
    const status = program.build({ options: buildOptions, headers });
    const diagnostics = defined(program.buildFor(device.queue.device)).diagnostics.map(toPublicDiagnostic);
    if (status === "built") return new LibraryProgram(device, program, diagnostics);
    program.release();
    throw new BuildError(diagnostics);
  }

  private constructor(device: LibraryDevice, program: RuntimeProgram, diagnostics: readonly Diagnostic[]) {
    super(device, program);
    this.kernelNames = [...program.executables[0].signatures.keys()];
    this.diagnostics = diagnostics;
  }

  get signatures(): KernelSignature[] {
    return [...this.use("the program").executables[0].signatures.values()];
  }

  async run(kernelName: string, args: unknown, options: RunOptions, ...extra: never[]): Promise<RunResult> {
    refuseExtra("run(kernelName, args, options)", extra);
    const program = this.use("the program");
    const [executable] = program.executables;
    const signature = choose("the kernel's name", kernelName, Object.fromEntries(executable.signatures));
    const { device } = this.device.queue;
    const range = rangeFor(options, signature, executable.compiled, device.info);
    const { signal } = options;
    if (signal !== undefined && !(signal instanceof AbortSignal)) throw mismatch("signal", "an AbortSignal", signal);
    signal?.throwIfAborted();
    const kernel = new Kernel(program, signature);
    const binder = new ArgumentBinder(this.device, kernel);
    try {
      binder.bind(args);
      checkLocalMemory(kernel, device);
      if (range.globalSize.includes(0)) return { milliseconds: 0, findings: [], notices: [] };
      const command = kernel.launchCommand(device, range);
      if (!signal) return this.launch(command, binder.arrays);
      return untilAborted(this.launch({ ...command, launch: { ...command.launch, signal } }, binder.arrays), signal);
    } finally {
      // By now the commands are in the queue, and hold what they need.
      for (const { buffer } of binder.arrays) buffer.release();
      kernel.release();
    }
  }

  private async launch(command: LaunchCommand, arrays: readonly StagedArray[]): Promise<RunResult> {
    const { queue } = this.device;
    for (const { buffer, view } of arrays) queue.post(transferCommand("write", buffer.contents, view));
    const launch = queue.enqueue(command);
    // These wait for the launch's event, so a failed launch leaves the arrays as they were.
    const reads = arrays
      .filter(({ buffer }) => command.bound.written.includes(buffer))
      .map(({ buffer, view }) => queue.enqueue(transferCommand("read", buffer.contents, view), [launch]));
    await Promise.all([launch, ...reads].map(completion));
    const { started, ended } = defined(launch.profile);
    const { findings } = this.device;
    return {
      milliseconds: (ended - started) / 1e6,
      findings: findings.of(command),
      notices: findings.noticesOf(command),
    };
  }
}

/** Rejects at once, though the launch may still be waiting behind another that never ends. */
function untilAborted(run: Promise<RunResult>, signal: AbortSignal): Promise<RunResult> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    signal.addEventListener("abort", abort);
    void run.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

function toPublicDiagnostic(diagnostic: CompilerDiagnostic): Diagnostic {
  const { severity, message, span } = diagnostic;
  const rendered = renderDiagnostics([diagnostic]);
  if (!span) return { severity, message, rendered };
  const { fileName, line, column } = span.file.position(span.start);
  return { severity, message, location: { fileName, line, column }, rendered };
}
