// Joins the checker to a tool that needs the kernel as written. Each launch runs twice: first under
// the checker, and then, with its memory put back as it was, under the other tool.

import type { CompiledProgram } from "../../compiler/program/program.ts";
import { nowNanoseconds } from "../../os/clock.ts";
import type { LaunchCommand } from "../../runtime/commands/command.ts";
import type { Task } from "../../runtime/commands/task.ts";
import type { Device, DeviceKernel, DeviceProgram, Launch, LaunchResult, ToolMemory } from "../../runtime/device.ts";
import { DeviceError } from "../../runtime/device.ts";
import type { Observer, Tool } from "../../runtime/observer.ts";
import { defined } from "../../support/assert.ts";
import { saveMemory, toolMemoryOf, withoutHostMemory, writableMemory } from "../instrument/memory.ts";

/** A launch for which `needsTool` is false runs only once, if its program has no variables to keep in step. */
export function withPreRun(checker: Tool, tool: Tool, needsTool = (_command: LaunchCommand): boolean => true): Tool {
  const starting = new WeakMap<Launch, { task: Task; command: LaunchCommand }>();
  let previous = Promise.resolve();
  const inTurn = (work: (next: () => void) => void): void => {
    previous = previous.then(() => new Promise(work));
  };

  const twice =
    (checked: DeviceKernel, real: DeviceKernel, memory: ToolMemory, hasVariables: boolean): DeviceKernel["launch"] =>
    (launch, done) => {
      const { task, command } = defined(starting.get(launch));
      inTurn((next) => {
        const restore = (hasVariables || needsTool(command)) && saveMemory(memory, writableMemory(task, command));
        const finish = (result: LaunchResult): void => {
          done(result);
          next();
        };
        // The checker takes the launch that it last heard of to be the one that it is given.
        for (const observer of checker.observers) observer.starting?.(task, command);
        checked.launch(launch, (result) => {
          if (!restore) return finish(result);
          restore();
          launchOrFail(real, launch, finish);
        });
      });
    };

  const loadBoth = (checked: Device, real: Device, program: CompiledProgram): DeviceProgram | undefined => {
    const first = checked.load(program);
    const second = first && real.load(program);
    if (!first || !second) return void first?.release();
    const hasVariables = program.module.variables.some(({ space }) => space === "global");
    return {
      kernel: (name) => ({
        ...second.kernel(name),
        launch: twice(first.kernel(name), second.kernel(name), toolMemoryOf(real), hasVariables),
      }),
      release: () => {
        first.release();
        second.release();
      },
    };
  };
  const join = (checked: Device, real: Device): Device => ({
    ...checked,
    load: (program) => loadBoth(checked, real, program),
    partition: (computeUnits) => join(checked.partition(computeUnits), real.partition(computeUnits)),
  });

  const noteLaunches: Observer = {
    starting: (task, command) => void (command.kind === "launch" && starting.set(command.launch, { task, command })),
  };
  return {
    wrap: (device) => withoutHostMemory(join(checker.wrap?.(device) ?? device, tool.wrap?.(device) ?? device)),
    observers: [noteLaunches, ...checker.observers.map(deafToLaunches), ...tool.observers],
  };
}

function deafToLaunches(observer: Observer): Observer {
  const starting: Observer["starting"] = (task, command) => {
    if (command.kind !== "launch") observer.starting?.(task, command);
  };
  return new Proxy(observer, {
    get(target, name) {
      const member = name === "starting" ? starting : Reflect.get(target, name);
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
}

export function launchOrFail(kernel: DeviceKernel, launch: Launch, done: Parameters<DeviceKernel["launch"]>[1]): void {
  try {
    kernel.launch(launch, done);
  } catch (error) {
    if (!(error instanceof DeviceError)) throw error;
    done({ failure: error.message, startNanoseconds: nowNanoseconds(), endNanoseconds: nowNanoseconds() });
  }
}
