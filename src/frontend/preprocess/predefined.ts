// The macros that OpenCL C defines before the first line of a source. Each is tokenised on first use.

import { EXTENSIONS, FEATURES } from "../../builtins/features.ts";
import type { Target } from "../../target/target.ts";
import type { LanguageOptions } from "../language-options.ts";
import { clangMacros } from "./clang-macros.ts";
import type { Predefined } from "./macro.ts";

type Table = Readonly<Record<string, string | number>>;

const LANGUAGE: Table = {
  __CLEAT__: 1,
  CL_VERSION_1_0: 100,
  CL_VERSION_1_1: 110,
  CL_VERSION_1_2: 120,
  CL_VERSION_2_0: 200,
  CL_VERSION_3_0: 300,
  __ENDIAN_LITTLE__: 1,
  __IMAGE_SUPPORT__: 1,
  NULL: "((void*)0)",
  __STDC__: 1,
  __STDC_HOSTED__: 0,
  __STDC_VERSION__: "199901L",
  // A source must build alike every time, and C99 §6.10.8 allows any valid date.
  __DATE__: '"Jan  1 1970"',
  __TIME__: '"00:00:00"',
};

/** GCC's and Clang's macros for the data model, which headers shared with the host test. */
const DATA_MODEL: Table = {
  __LP64__: 1,
  __CHAR_BIT__: 8,
  __ORDER_LITTLE_ENDIAN__: 1234,
  __ORDER_BIG_ENDIAN__: 4321,
  __BYTE_ORDER__: 1234,
  __SIZEOF_SHORT__: 2,
  __SIZEOF_INT__: 4,
  __SIZEOF_LONG__: 8,
  __SIZEOF_FLOAT__: 4,
  __SIZEOF_DOUBLE__: 8,
  __SIZEOF_POINTER__: 8,
  __SIZEOF_SIZE_T__: 8,
  __SIZE_TYPE__: "unsigned long",
  __PTRDIFF_TYPE__: "long",
  __INTPTR_TYPE__: "long",
  __UINTPTR_TYPE__: "unsigned long",
  __INT_MAX__: "2147483647",
  __LONG_MAX__: "9223372036854775807L",
  __FLT_MAX__: "0x1.fffffep127f",
  __DBL_MAX__: "0x1.fffffffffffffp1023",
};

const INTEGER_LIMITS: Table = {
  CHAR_BIT: 8,
  CHAR_MAX: "SCHAR_MAX",
  CHAR_MIN: "SCHAR_MIN",
  SCHAR_MAX: 127,
  SCHAR_MIN: "(-127 - 1)",
  UCHAR_MAX: 255,
  SHRT_MAX: 32767,
  SHRT_MIN: "(-32767 - 1)",
  USHRT_MAX: 65535,
  INT_MAX: 2147483647,
  INT_MIN: "(-2147483647 - 1)",
  UINT_MAX: "0xffffffffU",
  LONG_MAX: "0x7fffffffffffffffL",
  LONG_MIN: "(-0x7fffffffffffffffL - 1)",
  ULONG_MAX: "0xffffffffffffffffUL",
};

const SPECIAL_FLOATS: Table = {
  MAXFLOAT: "0x1.fffffep127f",
  HUGE_VALF: "(__builtin_inff())",
  HUGE_VAL: "(__builtin_huge_val())",
  INFINITY: "(__builtin_inff())",
  NAN: '(__builtin_nanf(""))',
  FP_ILOGB0: "(-2147483647 - 1)",
  FP_ILOGBNAN: 2147483647,
};

/** The values for HALF_, FLT_ and DBL_. */
const FLOAT_LIMITS: Readonly<Record<string, readonly (string | number)[]>> = {
  DIG: [3, 6, 15],
  MANT_DIG: [11, 24, 53],
  MAX_10_EXP: [4, 38, 308],
  MAX_EXP: [16, 128, 1024],
  MIN_10_EXP: ["(-4)", "(-37)", "(-307)"],
  MIN_EXP: ["(-13)", "(-125)", "(-1021)"],
  RADIX: [2, 2, 2],
  MAX: ["0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023"],
  MIN: ["0x1.0p-14h", "0x1.0p-126f", "0x1.0p-1022"],
  EPSILON: ["0x1.0p-10h", "0x1.0p-23f", "0x1.0p-52"],
};

/** Each is a double, with `_F` a float and with `_H` a half. */
const MATH_CONSTANTS: Readonly<Record<string, number>> = {
  M_E: Math.E,
  M_LOG2E: Math.LOG2E,
  M_LOG10E: Math.LOG10E,
  M_LN2: Math.LN2,
  M_LN10: Math.LN10,
  M_PI: Math.PI,
  M_PI_2: Math.PI / 2,
  M_PI_4: Math.PI / 4,
  M_1_PI: 1 / Math.PI,
  M_2_PI: 2 / Math.PI,
  M_2_SQRTPI: 1.1283791670955126,
  M_SQRT2: Math.SQRT2,
  M_SQRT1_2: Math.SQRT1_2,
};

const FLAGS: Table = {
  CLK_LOCAL_MEM_FENCE: 1,
  CLK_GLOBAL_MEM_FENCE: 2,
  CLK_IMAGE_MEM_FENCE: 4,
  CLK_NORMALIZED_COORDS_FALSE: 0,
  CLK_NORMALIZED_COORDS_TRUE: 1,
  CLK_ADDRESS_NONE: 0,
  CLK_ADDRESS_CLAMP_TO_EDGE: 2,
  CLK_ADDRESS_CLAMP: 4,
  CLK_ADDRESS_REPEAT: 6,
  CLK_ADDRESS_MIRRORED_REPEAT: 8,
  CLK_FILTER_NEAREST: 0x10,
  CLK_FILTER_LINEAR: 0x20,
};

/** Runs of consecutive codes, equal to the API's CL_ ones, by the first of each. */
const CHANNEL_CODES: readonly (readonly [number, string])[] = [
  [0x10b0, "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL"],
  [0x10bf, "sRGB sRGBx sRGBA sBGRA ABGR"],
  [0x10d0, "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010"],
  [0x10d7, "SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32"],
  [0x10dd, "HALF_FLOAT FLOAT UNORM_INT24 UNORM_INT_101010_2"],
];

const KERNEL_EXEC =
  "(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))";

/** Each map gives the text that follows a macro's name in its `#define`. */
interface Definitions {
  readonly always: ReadonlyMap<string, string>;
  readonly since200: ReadonlyMap<string, string>;
  /** The macros that a program binary of format 1 does not see. */
  readonly recent: ReadonlySet<string>;
}

let definitions: Definitions | undefined;

function buildDefinitions(): Definitions {
  const always = new Map([
    ["__kernel_exec", KERNEL_EXEC],
    ["kernel_exec", KERNEL_EXEC],
  ]);
  const define = (name: string, value: string | number) => always.set(name, ` ${value}`);
  for (const table of [LANGUAGE, DATA_MODEL, INTEGER_LIMITS, SPECIAL_FLOATS, FLAGS]) {
    for (const [name, value] of Object.entries(table)) define(name, value);
  }
  for (const [name, values] of Object.entries(FLOAT_LIMITS)) {
    for (const [index, prefix] of ["HALF", "FLT", "DBL"].entries()) define(`${prefix}_${name}`, values[index]);
  }
  for (const [name, value] of Object.entries(MATH_CONSTANTS)) {
    define(name, value);
    define(`${name}_F`, `${value}f`);
    define(`${name}_H`, `${value}h`);
  }
  for (const [first, names] of CHANNEL_CODES) {
    for (const [index, name] of names.split(" ").entries()) define(`CLK_${name}`, first + index);
  }
  for (const { name } of EXTENSIONS) define(name, 1);
  const since200 = new Map([
    ["ATOMIC_VAR_INIT", "(value) (value)"],
    ["ATOMIC_FLAG_INIT", " 0"],
    ...FEATURES.map(({ name }): [string, string] => [name, " 1"]),
  ]);
  const recent = new Set([...EXTENSIONS, ...FEATURES].flatMap(({ name, isRecent }) => (isRecent ? name : [])));
  for (const [name, value] of [...Object.entries(clangMacros(FLOAT_LIMITS)), ["CL_VERSION_3_1", 310] as const]) {
    if (always.has(name)) continue;
    recent.add(name);
    define(name, value);
  }
  return { always, since200, recent };
}

/** For completion. Some are defined only in later versions of the language. */
export function predefinedMacroNames(): string[] {
  definitions ??= buildDefinitions();
  return ["__OPENCL_VERSION__", "__OPENCL_C_VERSION__", ...definitions.always.keys(), ...definitions.since200.keys()];
}

export function predefinedMacros(
  {
    version,
    fastRelaxedMath,
    finiteMathOnly,
    isFormat1,
  }: Pick<LanguageOptions, "version" | "fastRelaxedMath" | "finiteMathOnly" | "isFormat1">,
  target: Target,
): Predefined {
  definitions ??= buildDefinitions();
  const { always, since200, recent } = definitions;
  return (name) => {
    switch (name) {
      case "__OPENCL_VERSION__":
        return isFormat1 ? " 300" : " 310";
      case "__OPENCL_C_VERSION__":
        return ` ${version}`;
      case "__ROUNDING_MODE__":
        return version === 100 ? " rte" : undefined;
      case "__FAST_RELAXED_MATH__":
        return fastRelaxedMath ? " 1" : undefined;
      case "__FINITE_MATH_ONLY__":
        return finiteMathOnly ? " 1" : " 0";
      case "FP_FAST_FMA":
      case "FP_FAST_FMAF":
        return target.hasFma ? " 1" : undefined;
      default:
        if (isFormat1 && recent.has(name)) return undefined;
        return always.get(name) ?? (version >= 200 ? since200.get(name) : undefined);
    }
  };
}
