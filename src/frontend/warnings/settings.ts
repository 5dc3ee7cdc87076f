// Which warnings are on: their defaults, the `-W` options and `#pragma clang diagnostic`. The names are Clang's.

/** `all` and `extra` add to the default. Only near-certain mistakes are on by default. */
// biome-ignore format: one name to a line would take pages
const LEVELS = {
  default: [
    "array-bounds", "conditional-type-mismatch", "compare-distinct-pointer-types", "constant-conversion",
    "constant-logical-operand", "divergent-barrier", "division-by-zero", "empty-body",
    "excess-initializers", "format", "ignored-attributes", "ignored-pragmas", "implicit-int",
    "incompatible-pointer-types", "int-conversion", "integer-overflow", "literal-conversion", "literal-range",
    "logical-not-parentheses", "missing-declarations", "literal-encoding", "opencl-extensions", "parentheses",
    "return-stack-address", "return-type", "shift-op-parentheses", "short-vector-initializer", "sizeof-array-argument",
    "tautological-compare", "unknown-attributes", "unsequenced", "unused-comparison", "unused-value",
    "xor-used-as-pow", "empty-case-range",
  ],
  all: [
    "bitwise-op-parentheses", "dangling-else", "double-promotion", "for-loop-analysis", "logical-op-parentheses",
    "maybe-divergent-barrier", "misleading-indentation", "self-assign", "self-comparison", "shift-count-negative",
    "shift-count-overflow", "sometimes-uninitialized", "switch", "uninitialized", "unknown-pragmas",
    "unused-but-set-variable",
    "unused-function", "unused-label", "unused-variable",
  ],
  extra: ["sign-compare", "unused-parameter"],
} as const;

export type Warning = (typeof LEVELS)[keyof typeof LEVELS][number];

/** Clang does not give these by default or under -Wall, so -Werror must not reject a program for them. */
const ADVISORY: readonly Warning[] = ["divergent-barrier", "maybe-divergent-barrier", "double-promotion"];

const EVERY: readonly Warning[] = Object.values(LEVELS).flat();

const GROUPS: ReadonlyMap<string, readonly Warning[]> = new Map([
  ["all", [...LEVELS.default, ...LEVELS.all]],
  ["extra", LEVELS.extra],
  ["everything", EVERY],
  ["unused", EVERY.filter((name) => name.startsWith("unused-") && name !== "unused-parameter")],
  ["parentheses", EVERY.filter((name) => name.endsWith("parentheses") || name === "dangling-else")],
  ["uninitialized", ["uninitialized", "sometimes-uninitialized"]],
  ["tautological-compare", ["tautological-compare", "self-comparison"]],
  ["tautological-constant-out-of-range-compare", ["tautological-compare"]],
  ["multichar", ["literal-encoding"]],
  ["pointer-sign", ["incompatible-pointer-types"]],
]);

/** The warnings that a name on the command line stands for. None, for a name that we do not know. */
function named(name: string): readonly Warning[] {
  return GROUPS.get(name) ?? EVERY.filter((warning) => warning === name);
}

/** For `__has_warning`. */
export function isKnownWarning(name: string): boolean {
  return named(name).length > 0;
}

export class WarningSettings {
  private enabled = new Set<Warning>(LEVELS.default);
  private readonly pushed: Set<Warning>[] = [];
  /** From `-Werror=NAME` and `-Wno-error=NAME`. */
  private readonly fatal = new Map<Warning, boolean>(ADVISORY.map((name) => [name, false]));
  /** The warnings that a pragma has turned off at some point of the current function. */
  private readonly ignoredInFunction = new Set<Warning>();

  /** `flags` are the options without their `-W`. One that names a warning overrides `all` and `extra`, in any order. */
  constructor(flags: readonly string[]) {
    const isLevel = (flag: string): number => Number(/^(all|extra|everything)$/.test(flag));
    for (const flag of flags.toSorted((a, b) => isLevel(b) - isLevel(a))) {
      const [, negation, error, name] = /^(no-)?(error=)?(.*)$/s.exec(flag) ?? [];
      for (const warning of named(name)) {
        if (error) this.fatal.set(warning, !negation);
        if (!negation) this.enabled.add(warning);
        else if (!error) this.enabled.delete(warning);
      }
    }
  }

  get hasAny(): boolean {
    return this.enabled.size > 0;
  }

  isOn(warning: Warning): boolean {
    return this.enabled.has(warning);
  }

  /** Undefined if `-Werror` decides. */
  isFatal(warning: Warning): boolean | undefined {
    return this.fatal.get(warning);
  }

  applyPragma(action: string, name = ""): void {
    if (action === "push") this.pushed.push(new Set(this.enabled));
    else if (action === "pop") this.enabled = this.pushed.pop() ?? this.enabled;
    for (const warning of named(name)) {
      if (action !== "ignored") this.enabled.add(warning);
      else if (this.enabled.delete(warning)) this.ignoredInFunction.add(warning);
    }
  }

  beginFunction(): void {
    this.ignoredInFunction.clear();
  }

  /** A function is analysed at its end, so what a pragma ignores for a part of it is ignored for all of it. */
  forWholeFunction(analyse: () => void): void {
    const { enabled, ignoredInFunction } = this;
    if (ignoredInFunction.size > 0) this.enabled = new Set([...enabled].filter((name) => !ignoredInFunction.has(name)));
    analyse();
    this.enabled = enabled;
  }
}
