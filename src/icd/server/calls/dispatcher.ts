// Serves one call: decodes it by its row of the table, runs the entry point, and turns the outcome
// into an answer. This is the one place where a `ClError` becomes its code.

import { ClError, Pending } from "../../../api/convention.ts";
import { observers } from "../../../api/handles.ts";
import { warn } from "../../../os/node/output.ts";
import * as CL from "../../../runtime/constants.ts";
import { DeviceError } from "../../../runtime/device.ts";
import { assert } from "../../../support/assert.ts";
import { raiseFailureFlag } from "../../reports/failure-flags.ts";
import type { Served } from "../../table/entry.ts";
import { ENTRY_POINTS } from "../../table/extension-functions.ts";
import type { Call } from "./call.ts";
import { functions } from "./functions.ts";
import type { Posting } from "./posting.ts";

/** A row, ready to run. Its types have been checked against the function; see table/entry.ts. */
interface Route {
  readonly entry: Served;
  readonly run: (...args: unknown[]) => unknown;
  /** One for each argument. */
  readonly decoders: readonly Decoder[];
  /** The noted parameters that follow the last argument. */
  readonly notes: readonly Decoder[];
  /** Whether it counts as blocking even when its commands have already ended, as their callbacks may not have. */
  readonly isWait: boolean;
  /** Whether the host may look at kernels' results once it has blocked. A call that only supplies data is no such. */
  readonly givesResults: boolean;
}

type Decoder = (call: Call) => unknown;

function routeOf(opcode: number): Route {
  const entry = ENTRY_POINTS[opcode];
  assert(entry?.kind === "served", "a request names no entry point");
  const decoders: Decoder[] = [];
  const notes: Decoder[] = [];
  for (const parameter of entry.parameters) {
    if ("note" in parameter) notes.push(parameter.note);
    else decoders.push(afterNotes(notes.splice(0), parameter.decode));
  }
  const isWait = entry.callKind === "WAITS_FOR_QUEUE" || entry.callKind === "WAITS_FOR_EVENTS";
  const givesResults = !/^cl(Create|EnqueueWrite)/.test(entry.functionName);
  return { entry, run: functions[entry.functionName] as Route["run"], decoders, notes, isWait, givesResults };
}

function afterNotes(notes: readonly Decoder[], decode: Decoder): Decoder {
  if (notes.length === 0) return decode;
  return (call) => {
    for (const note of notes) note(call);
    return decode(call);
  };
}

export class Dispatcher {
  private readonly posting: Posting;
  private readonly routes = new Array<Route | undefined>(ENTRY_POINTS.length);

  constructor(posting: Posting) {
    this.posting = posting;
  }

  /** `failure` is what went wrong in its handler in the validation cache. It is reported, and not tried again. */
  serve(opcode: number, call: Call, failure?: unknown): void {
    this.routes[opcode] ??= routeOf(opcode);
    const { entry, run, decoders, notes, isWait, givesResults } = this.routes[opcode];
    const arity = decoders.length;
    const args = new Array<unknown>(arity);
    call.host.currentCall = call;
    call.blocks = isWait;
    try {
      for (let index = 0; index < arity; index++) args[index] = decoders[index](call);
      for (let index = 0; index < notes.length; index++) notes[index](call);
      if (failure !== undefined) throw failure;
      const result = run(...args);
      if (result instanceof Pending) {
        call.blocks = true;
        call.host.waitingCalls++;
        if (result.endJob !== undefined) call.thread?.mayRunJobsBefore(result.endJob);
        result.whenSettled((outcome) => {
          call.host.waitingCalls--;
          this.posting.invalidateFor(entry);
          settle(entry, call, outcome);
          call.host.answer(call);
        });
      } else if (this.posting.succeeded(entry, call, args, result) && call.thread) {
        settle(entry, call, result);
        call.host.answerSoon(call);
      }
    } catch (thrown) {
      const error = asClError(entry, thrown);
      this.posting.failed(entry, call, args, error);
      settle(entry, call, error);
      if (call.thread) call.host.answer(call);
    } finally {
      call.host.currentCall = undefined;
      if (call.blocks && givesResults) call.host.waits++;
    }
  }
}

function settle(entry: Served, call: Call, outcome: unknown): void {
  if (outcome instanceof ClError) {
    call.status = outcome.code;
    const failure = {
      name: entry.name,
      code: outcome.code,
      reason: outcome.message,
      isUnknownQuery: outcome.isUnknownQuery,
      isOverLimit: outcome.isOverLimit,
    };
    for (const observer of observers()) observer.callFailed?.(failure);
    entry.result.deliverError?.(call, outcome);
  } else {
    try {
      entry.result.deliver(call, outcome as never);
    } catch (thrown) {
      settle(entry, call, asClError(entry, thrown));
    }
  }
}

/** A bug of ours fails the one call, and the program may well go on. */
function asClError(entry: Served, thrown: unknown): ClError {
  if (thrown instanceof ClError) return thrown;
  if (thrown instanceof DeviceError) {
    warn(`${entry.name} failed: ${thrown.message}`);
    return new ClError(CL.OUT_OF_RESOURCES, thrown.message);
  }
  warn(`internal error in ${entry.name}: ${thrown instanceof Error ? thrown.stack : String(thrown)}`);
  raiseFailureFlag("own-failure");
  return new ClError(CL.OUT_OF_RESOURCES, "internal error");
}
