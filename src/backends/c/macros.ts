// The operations that generated code needs and C's vector extensions lack, as macros.
//
// Each has a portable definition. Some also have one in x86 built-ins, for when the compiler has
// them: GCC needs those to find the instruction, while Clang, which has dropped many, finds it anyway.
// No header is included, since <immintrin.h> alone takes longer to compile than most kernels.

import { range } from "./c-types.ts";

export interface Macro {
  readonly params: string;
  readonly portable: (lanes: number) => string;
  /** For 8 lanes. */
  readonly avx2?: string;
}

const LIMIT = "2147483648.0f";

const list = (type: string, count: number, each: (lane: number) => string): string =>
  `(${type}){${range(count).map(each).join(", ")}}`;
const countOf = (type: string, lanes: number): number => (type.endsWith("64") || type[0] === "h" ? lanes / 2 : lanes);
const converted = (to: string, from = ""): Macro["portable"] => {
  return () => `__builtin_convertvector(${from && `(${from})`}(a), ${to})`;
};

function floatMacros(type: "f32" | "f64"): Record<string, Macro> {
  const [vector, mask] = [`v${type}`, type === "f32" ? "vi32" : "vi64"];
  const [libm, x86] = type === "f32" ? ["f", "ps256"] : ["", "pd256"];
  const perLane = (params: string, name: string, avx2: string): Macro => {
    const operands = (lane: number): string => params.replace(/\w/g, (param) => `(${param})[${lane}]`);
    const portable = (lanes: number): string =>
      list(vector, countOf(vector, lanes), (lane) => `__builtin_${name}${libm}(${operands(lane)})`);
    return { params, portable, avx2 };
  };
  const rounding = (name: string, mode: number): Macro =>
    perLane("a", name, `__builtin_ia32_round${x86}(a, ${8 + mode})`);
  const extreme = (name: string, relation: string): Macro => ({
    params: "a, b",
    portable: () => `blend_${type}((${mask})((a) ${relation} (b)), a, b)`,
    avx2: `__builtin_ia32_${name}${x86}(a, b)`,
  });
  const macros: Record<string, Macro> = {
    fma: perLane("a, b, c", "fma", `__builtin_ia32_vfmadd${x86}(a, b, c)`),
    sqrt: perLane("a", "sqrt", `__builtin_ia32_sqrt${x86}(a)`),
    rint: rounding("rint", 0),
    floor: rounding("floor", 1),
    ceil: rounding("ceil", 2),
    ftrunc: rounding("trunc", 3),
    min: extreme("min", "<"),
    max: extreme("max", ">"),
    blend: {
      params: "mask, a, b",
      portable: () => `(${vector})(((mask) & (${mask})(a)) | (~(mask) & (${mask})(b)))`,
      avx2: `__builtin_ia32_blendv${x86}(b, a, (${vector})(mask))`,
    },
    /** Stores the lanes that `mask` has, and touches no other. */
    store_some: {
      params: "address, mask, a",
      portable: (lanes) =>
        `({ for (int l = 0; l < ${countOf(vector, lanes)}; l++) if ((mask)[l]) ((${type}_at *)(address))[l] = (a)[l]; })`,
      avx2: `__builtin_ia32_maskstore${x86}((${vector} *)(address), mask, a)`,
    },
  };
  return Object.fromEntries(Object.entries(macros).map(([name, macro]) => [`${name}_${type}`, macro]));
}

function extreme(x86: string, type: string, relation: string): Macro {
  return {
    params: "a, b",
    portable: () => `(vi32)blend_f32((vi32)((${type})(a) ${relation} (${type})(b)), (vf32)(a), (vf32)(b))`,
    avx2: `__builtin_ia32_${x86}256(a, b)`,
  };
}

function extendingLoad(sign: "s" | "z", bits: 8 | 16): Macro {
  const bytes = bits === 8 ? "(x86_bytes)(x86_quads){*(i64_at *)(address), 0}" : "*(ni16_at *)(address)";
  return {
    params: "address",
    portable: () => `__builtin_convertvector(*(n${sign === "s" ? "i" : "u"}${bits}_at *)(address), vi32)`,
    avx2: `__builtin_ia32_pmov${sign}x${bits === 8 ? "b" : "w"}d256(${bytes})`,
  };
}

function narrowingStore(bits: 8 | 16): Macro {
  const words = `__builtin_ia32_packusdw128(low((a) & ${2 ** bits - 1}), high((a) & ${2 ** bits - 1}))`;
  return {
    params: "address, a",
    portable: () => `*(ni${bits}_at *)(address) = __builtin_convertvector(a, ni${bits})`,
    avx2:
      bits === 16
        ? `*(ni16_at *)(address) = ${words}`
        : `*(i64_at *)(address) = ((x86_quads)__builtin_ia32_packuswb128(${words}, ${words}))[0]`,
  };
}

function half(index: 0 | 1): Macro {
  return {
    params: "a",
    portable: (lanes) => list("hi32", lanes / 2, (lane) => `(a)[${lane + (index * lanes) / 2}]`),
    avx2: index === 0 ? "__builtin_ia32_si_si256(a)" : "(hi32)__builtin_ia32_extract128i256((vi64)(a), 1)",
  };
}

/** The ones in the low half of each byte. */
function countNibbles(bits: string): string {
  const counts = list("x86_wide_bytes", 32, (byte) => `${(byte % 16).toString(2).replaceAll("0", "").length}`);
  return `__builtin_ia32_pshufb256(${counts}, (x86_wide_bytes)(${bits}) & 15)`;
}

function defineMacros(): Record<string, Macro> {
  return {
    ...floatMacros("f32"),
    ...floatMacros("f64"),
    smin: extreme("pminsd", "vi32", "<"),
    smax: extreme("pmaxsd", "vi32", ">"),
    umin: extreme("pminud", "vu32", "<"),
    umax: extreme("pmaxud", "vu32", ">"),
    load_s8: extendingLoad("s", 8),
    load_u8: extendingLoad("z", 8),
    load_s16: extendingLoad("s", 16),
    load_u16: extendingLoad("z", 16),
    store_8: narrowingStore(8),
    store_16: narrowingStore(16),
    low: half(0),
    high: half(1),
    join: {
      params: "a, b",
      portable: (lanes) => list("vi32", lanes, (lane) => `(${lane < lanes / 2 ? "a" : "b"})[${lane % (lanes / 2)}]`),
      avx2: "__builtin_ia32_vinsertf128_si256(__builtin_ia32_si256_si(a), b, 1)",
    },
    lane_bits: {
      params: "mask",
      portable: (lanes) =>
        range(lanes)
          .map((lane) => `((mask)[${lane}] & ${2 ** lane})`)
          .join(" | "),
      avx2: "__builtin_ia32_movmskps256((vf32)(mask))",
    },
    saturate_s: {
      params: "a",
      portable: () =>
        `__builtin_convertvector((vf32)((vi32)(a) & ((a) < ${LIMIT}) & ((a) >= -${LIMIT})), vi32)` +
        ` | (((a) >= ${LIMIT}) & 2147483647) | (((a) < -${LIMIT}) & ~2147483647)`,
      // The instruction gives the most negative integer for all that is out of range. It is written
      // as assembly because GCC folds the built-in to something else when the operand is constant.
      avx2: `({ vi32 r; __asm__("vcvttps2dq %1, %0" : "=x"(r) : "x"(a)); (r ^ ((a) >= ${LIMIT})) & ((a) == (a)); })`,
    },
    // These take or give half a vector.
    widen_s: { params: "a", portable: converted("vi64"), avx2: "__builtin_ia32_pmovsxdq256(a)" },
    widen_u: { params: "a", portable: converted("vi64", "hu32"), avx2: "__builtin_ia32_pmovzxdq256(a)" },
    double_of_s: { params: "a", portable: converted("vf64"), avx2: "__builtin_ia32_cvtdq2pd256(a)" },
    double_of_u: { params: "a", portable: () => "double_of_s((a) ^ ~2147483647) + 2147483648.0" },
    double_of_f: { params: "a", portable: converted("vf64", "hf32"), avx2: "__builtin_ia32_cvtps2pd256((hf32)(a))" },
    f_of_double: { params: "a", portable: () => "(hi32)__builtin_convertvector(a, hf32)" },
    // The doubles must be in range.
    s_of_double: { params: "a", portable: converted("hi32") },
    u_of_double: { params: "a", portable: () => "s_of_double(ftrunc_f64(a) - 2147483648.0) ^ ~2147483647" },
    popcount_64: {
      params: "a",
      portable: (lanes) => list("vi64", lanes / 2, (lane) => `__builtin_popcountll((a)[${lane}])`),
      avx2: `(vi64)__builtin_ia32_psadbw256(${countNibbles("(a)")} + ${countNibbles("(vu64)(a) >> 4")}, (x86_wide_bytes){0})`,
    },
    // The products of the lower halves of 64-bit lanes.
    product_s: {
      params: "a, b",
      portable: () => "((a) << 32 >> 32) * ((b) << 32 >> 32)",
      avx2: "__builtin_ia32_pmuldq256((vi32)(a), (vi32)(b))",
    },
    product_u: {
      params: "a, b",
      portable: () => "((a) & 0xffffffff) * ((b) & 0xffffffff)",
      avx2: "__builtin_ia32_pmuludq256((vi32)(a), (vi32)(b))",
    },
  };
}

const PREAMBLE = `#ifndef __has_builtin
#define __has_builtin(name) 0
#endif
#if __has_builtin(__builtin_shufflevector)
#define shuffle(picks_type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define shuffle(picks_type, a, b, ...) __builtin_shuffle(a, b, (picks_type){__VA_ARGS__})
#endif
typedef char x86_bytes __attribute__((vector_size(16)));
typedef char x86_wide_bytes __attribute__((vector_size(32)));
typedef long long x86_quads __attribute__((vector_size(16)));`;

let macros: Map<string, Macro> | undefined;

/** The definitions of the macros that `code` uses. */
export function macrosFor(code: string, lanes: number): string[] {
  macros ??= new Map(Object.entries(defineMacros()));
  const lines = [PREAMBLE];
  const called = (text: string): string[] => text.match(/\b[a-z]\w+(?=\()/g) ?? [];
  const names = new Set(called(code));
  for (const name of names) {
    const macro = macros.get(name);
    if (!macro) continue;
    const portable = macro.portable(lanes);
    const x86 = lanes === 8 ? macro.avx2 : undefined;
    for (const other of called(`${portable} ${x86}`)) names.add(other);
    const define = (body: string): string => `#define ${name}(${macro.params}) (${body})`;
    if (x86 === undefined) {
      lines.push(define(portable));
      continue;
    }
    const tests = [...new Set(x86.match(/__builtin_ia32_\w+/g))].map((builtin) => ` && __has_builtin(${builtin})`);
    lines.push(
      `#if defined(__AVX2__) && defined(__FMA__)${tests.join("")}`,
      define(x86),
      "#else",
      define(portable),
      "#endif",
    );
  }
  return lines;
}
