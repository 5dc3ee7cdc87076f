// The macros with which GCC and Clang describe their types, and from which a freestanding <stdint.h>,
// <limits.h> or <float.h> is built. The values are Clang's for OpenCL C on a 64-bit target. Cleat does
// not define `__clang__` or `__GNUC__`, since it lacks much that programs assume from those.

type Macros = Record<string, string | number>;

interface IntegerType {
  readonly name: string;
  readonly literalSuffix: string;
  readonly printfLength: string;
}

const INTEGERS: Readonly<Record<number, IntegerType>> = {
  8: { name: "char", literalSuffix: "", printfLength: "hh" },
  16: { name: "short", literalSuffix: "", printfLength: "h" },
  32: { name: "int", literalSuffix: "", printfLength: "" },
  64: { name: "long", literalSuffix: "L", printfLength: "l" },
  128: { name: "long long", literalSuffix: "LL", printfLength: "ll" },
};

const SIZES = { LONG_LONG: 16, INT128: 16, PTRDIFF_T: 8, WCHAR_T: 4, WINT_T: 4 };
const ORDERS = { RELAXED: 0, CONSUME: 1, ACQUIRE: 2, RELEASE: 3, ACQ_REL: 4, SEQ_CST: 5 };
const SCOPES = { WORK_ITEM: 0, WORK_GROUP: 1, DEVICE: 2, ALL_SVM_DEVICES: 3, SUB_GROUP: 4 };

/** For half, float and double. */
const MORE_FLOAT_LIMITS = {
  DECIMAL_DIG: [5, 9, 17],
  DENORM_MIN: ["0x1.0p-24h", "0x1.0p-149f", "0x1.0p-1074"],
  HAS_DENORM: [1, 1, 1],
  HAS_INFINITY: [1, 1, 1],
  HAS_QUIET_NAN: [1, 1, 1],
};

/** `floatLimits` has OpenCL C's own limits, such as `MANT_DIG`, each for half, float and double. */
export function clangMacros(floatLimits: Readonly<Record<string, readonly (string | number)[]>>): Macros {
  const macros: Macros = {
    _LP64: 1,
    __LITTLE_ENDIAN__: 1,
    __ORDER_PDP_ENDIAN__: 3412,
    __BIGGEST_ALIGNMENT__: 16,
    __BOOL_WIDTH__: 8,
    __LLONG_WIDTH__: 128,
    __POINTER_WIDTH__: 64,
  };
  const describe = (prefix: string, bits: number, isSigned: boolean): void => {
    const { name, literalSuffix, printfLength } = INTEGERS[bits];
    const suffix = (isSigned || bits < 32 ? "" : "U") + literalSuffix;
    macros[`__${prefix}_TYPE__`] = `${isSigned ? "signed" : "unsigned"} ${name}`;
    macros[`__${prefix}_MAX__`] = `${2n ** BigInt(isSigned ? bits - 1 : bits) - 1n}${suffix}`;
    macros[`__${prefix}_WIDTH__`] = bits;
    macros[`__${prefix}_C_SUFFIX__`] = suffix;
    for (const letter of isSigned ? "di" : "ouxX") macros[`__${prefix}_FMT${letter}__`] = `"${printfLength}${letter}"`;
  };
  const signedAndUnsigned: Record<string, number> = { INT128: 128, INTMAX: 128, INTPTR: 64 };
  for (const bits of [8, 16, 32, 64]) {
    for (const prefix of ["INT", "INT_LEAST", "INT_FAST"]) signedAndUnsigned[`${prefix}${bits}`] = bits;
  }
  for (const [prefix, bits] of Object.entries(signedAndUnsigned)) {
    describe(prefix, bits, true);
    describe(`U${prefix}`, bits, false);
  }
  const signed = { SCHAR: 8, SHRT: 16, INT: 32, LONG: 64, LONG_LONG: 128, PTRDIFF: 64, WCHAR: 32, SIG_ATOMIC: 32 };
  for (const [prefix, bits] of Object.entries(signed)) describe(prefix, bits, true);
  for (const [prefix, bits] of Object.entries({ SIZE: 64, WINT: 32, CHAR16: 16, CHAR32: 32 }))
    describe(prefix, bits, false);

  for (const [name, bytes] of Object.entries(SIZES)) macros[`__SIZEOF_${name}__`] = bytes;
  for (const [name, value] of Object.entries(ORDERS)) macros[`__ATOMIC_${name}`] = value;
  for (const [name, value] of Object.entries(SCOPES)) macros[`__OPENCL_MEMORY_SCOPE_${name}`] = value;
  for (const [name, values] of Object.entries({ ...floatLimits, ...MORE_FLOAT_LIMITS })) {
    for (const [index, prefix] of ["FLT16", "FLT", "DBL"].entries()) macros[`__${prefix}_${name}__`] = values[index];
  }
  return macros;
}
