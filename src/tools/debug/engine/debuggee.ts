// A kernel that is ready to be debugged, with the code that has been compiled for it. It lasts for all
// launches of the kernel.

import { isSourceUnit } from "../../../compiler/program/program.ts";
import type { Location } from "../../../ir/core/debug.ts";
import { displayName, type KernelParam, type Triple } from "../../../ir/core/kernel.ts";
import type { Func, Kernel, Variable } from "../../../ir/core/module.ts";
import { type Device, DeviceError, type LaunchArgument, type LaunchResult } from "../../../runtime/device.ts";
import { ExternalSourceFile } from "../../../support/source.ts";
import type { Target } from "../../../target/target.ts";
import { GLOBAL_PARAM, type InstrumentedProgram } from "../../instrument/instrumented-program.ts";
import { compileExpression, type Expression } from "../compile/expression.ts";
import { linkScheduler } from "../compile/link-scheduler.ts";
import { makeResumable, type Resumable } from "../compile/make-resumable.ts";
import { SourceMap } from "../compile/source-map.ts";

/** Launches a function as one work-item. It rejects if the function fails. */
export type Runner = (args: readonly LaunchArgument[]) => Promise<LaunchResult>;

const ONE: Triple = [1, 1, 1];

export class Debuggee {
  readonly name: string;
  readonly program: InstrumentedProgram;
  readonly device: Device;
  readonly code: Resumable;
  readonly map: SourceMap;
  private readonly params: readonly KernelParam[];
  private readonly expressions = new Map<string, Expression>();
  private readonly evaluators = new Map<Expression, Runner>();
  /** The conditions that are compiled into the scheduler. The list only grows, so their numbers stay valid. */
  private readonly conditions: Expression[] = [];
  readonly target: Target;
  private loadedScheduler: Runner | undefined;

  /** Throws if the kernel cannot be debugged, with the reason. */
  constructor(program: InstrumentedProgram, kernel: Kernel) {
    this.name = displayName(kernel.signature);
    this.program = program;
    this.device = program.device;
    this.target = program.targetOf(kernel);
    this.params = kernel.signature.params.map((param) => (param.kind === "local" ? GLOBAL_PARAM : param));
    this.code = makeResumable(program, kernel);
    this.map = new SourceMap(this.code);
  }

  /** It takes the kernel's arguments, the control record and a group's memory. */
  get scheduler(): Runner {
    const { code, conditions, target } = this;
    this.loadedScheduler ??= this.load(
      linkScheduler(
        code,
        conditions.map(({ fn }) => fn),
        target,
      ),
      [...this.params, GLOBAL_PARAM, GLOBAL_PARAM],
      [
        ...this.program.variables.filter(({ linkage }) => linkage === "library"),
        ...conditions.flatMap(({ constants }) => constants),
      ],
    );
    return this.loadedScheduler;
  }

  /** Throws if the text is not valid at the place. */
  compile(text: string, place: Location): Expression {
    const visible = this.map.visibleAt(place);
    // In C++, any other name may be a member of `this`.
    const words = text.match(/[A-Za-z_]\w*/g) ?? [];
    const named = [...new Set([...words, "this"])].flatMap((name) => visible.get(name) ?? []);
    const key = JSON.stringify([
      text,
      named.map(({ variable, position }) => `${variable.name} ${variable.space} ${position}`),
    ]);
    let expression = this.expressions.get(key);
    if (!expression) {
      const units = this.program.compiled.units.filter(isSourceUnit);
      const { file } = place.span;
      const unit =
        file instanceof ExternalSourceFile
          ? undefined
          : (units.find((each) => each.text === file.text || each.files.has(file.name)) ?? units[0]);
      expression = compileExpression(text, named, unit, this.target);
      this.expressions.set(key, expression);
    }
    return expression;
  }

  /** Gives the number under which the scheduler tests a condition. Throws if it is not valid at the place. */
  addCondition(text: string, place: Location): number {
    const condition = this.compile(`(bool)(${text})`, place);
    if (!this.conditions.includes(condition)) {
      this.conditions.push(condition);
      this.loadedScheduler = undefined;
    }
    return this.conditions.indexOf(condition) + 1;
  }

  /** It takes a frame, and a buffer for the result. */
  evaluatorOf(expression: Expression): Runner {
    const runner =
      this.evaluators.get(expression) ?? this.load(expression.fn, [GLOBAL_PARAM, GLOBAL_PARAM], expression.constants);
    this.evaluators.set(expression, runner);
    return runner;
  }

  private load(fn: Func, params: readonly KernelParam[], constants: readonly Variable[]): Runner {
    const kernel = { fn, signature: { name: `${this.name}.debugged`, params, attributes: "" }, isSequential: true };
    const module = { functions: [fn], variables: [...new Set(constants)], kernels: [kernel] };
    // Without optimisation it compiles quickly, and every variable is in its frame at every line.
    const loaded = this.device.load({ ...this.program.compiled, module, optimise: false });
    if (!loaded) throw new DeviceError("the device has no memory left for the debugger");
    this.program.onRelease(() => loaded.release());
    const code = loaded.kernel(kernel.signature.name);
    const range = { workDim: 1, globalSize: ONE, localSize: ONE, globalOffset: [0n, 0n, 0n] } as const;
    return (args) =>
      new Promise((resolve, reject) => {
        // Frames hold pointers, so the compiler must assume nothing of what is reached.
        code.launch({ ...range, args, reachesSharedMemory: true }, (result) =>
          result.failure === undefined ? resolve(result) : reject(new Error(result.failure)),
        );
      });
  }
}
