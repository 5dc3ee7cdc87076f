// What a row of the table of entry points is. The types here check each row against the function
// that serves it: the same number of arguments, each of a type that it takes, and a result that fits.

import type { Blocking } from "../../api/convention.ts";
import type { functions } from "../server/calls/functions.ts";
import type { HandleType, Input, Parameter } from "./parameters.ts";
import type { Result } from "./results.ts";

type Functions = typeof functions;
export type FunctionName = Extract<keyof Functions, `cl${string}`>;

/** Whether a call has to wait for the server's answer. The library has these as CALL_*. */
export type CallKind =
  | "SYNCHRONOUS"
  /** Posted if the validation cache has them. The library counts the references. */
  | "RETAINS"
  | "RELEASES"
  /** Synchronous. They change which allocation a pointer is in, so they end the validation cache's epoch. */
  | "ALLOCATES"
  | "FREES"
  /** Synchronous. The library then copies what it knows of the kernel's arguments. */
  | "CLONES"
  /** Posted if the validation cache has it, whatever its last word. */
  | "ADDS_CALLBACK"
  /** Posted if the validation cache has it. It starts no work, so the server is not woken. */
  | "CACHED"
  /** Answered by the library if the validation cache has the answer. The request ends with an `info` result. */
  | "QUERIES"
  /** Posted as CACHED is, but the library may leave it out if a later request sets that argument again. */
  | "SETS_ARGUMENT"
  /** Posted if the validation cache has it, and the library may submit its jobs itself. */
  | "LAUNCHES"
  /** These two need no server if they wait for a launch that the library has submitted. */
  | "WAITS_FOR_QUEUE"
  | "WAITS_FOR_EVENTS"
  /** These two are posted if the host is known to hold the event. */
  | "RETAINS_EVENT"
  | "RELEASES_EVENT";

export interface Served {
  readonly kind: "served";
  readonly name: string;
  readonly functionName: FunctionName;
  readonly result: Result<never>;
  /** In C's order, the result's own included. */
  readonly parameters: readonly Parameter[];
  readonly callKind: CallKind;
  /** The entry point is written by hand, around a stub named `send_` and its name. */
  readonly isWrapped?: boolean;
}

/** Of an extension that Cleat lacks. The library refuses it without asking the server. */
export interface Absent {
  readonly kind: "absent";
  readonly name: string;
  readonly error: number;
  /** If it creates an object: its type, and the number of parameters before `errcode_ret`. */
  readonly creates?: readonly [HandleType, number];
}

/** Written by hand in native/icd/loader.c. */
export interface Local {
  readonly kind: "local";
  readonly name: string;
  readonly prototype: string;
}

export type Entry = Served | Absent | Local;

type Arguments<List> = List extends readonly [infer First, ...infer Rest]
  ? First extends Input<infer T>
    ? [T, ...Arguments<Rest>]
    : Arguments<Rest>
  : [];

type Fits<F, List, T> = F extends (...args: infer Expected) => Blocking<T>
  ? Arguments<List> extends Expected
    ? unknown
    : { expects: Expected; gets: Arguments<List> }
  : { hasAnotherResultThan: T };

export function entry<Name extends FunctionName, T, const List extends readonly Parameter[]>(
  name: Name & Fits<Functions[Name], List, T>,
  result: Result<T>,
  parameters: List,
  callKind: CallKind = "SYNCHRONOUS",
): Served {
  return {
    kind: "served",
    name,
    functionName: name,
    result,
    parameters: [...parameters, ...result.parameters],
    callKind,
  };
}

/** An extension's name for a core function. */
export function alias(name: string, core: Served): Served {
  return { ...core, name };
}

export function wrapped(inner: Served): Served {
  return { ...inner, isWrapped: true };
}

export function absent(name: string, error: number, ...creates: [] | [HandleType, number]): Absent {
  return { kind: "absent", name, error, creates: creates.length === 0 ? undefined : creates };
}

export function local(name: string, parameters: string): Local {
  return { kind: "local", name, prototype: `void *${name}(${parameters})` };
}
