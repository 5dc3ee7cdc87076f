import { describe, expect, test } from "vitest";
import { expandFormat } from "../../src/builtins/printf/conversions.ts";
import { formatPrintfBuffer } from "../../src/builtins/printf/format.ts";

const integer = (value, bits = 32) => ({
  bits,
  lanes: [value].flat().map((lane) => BigInt.asUintN(bits, BigInt(lane))),
});
const real = (...lanes) => ({ bits: 64, lanes });
const expand = (format, ...args) => expandFormat(format, args, (address) => `string ${address}`);

describe("conversions", () => {
  test.each([
    ["%d", -5, "-5"],
    ["%u", -1, "4294967295"],
    ["%+d", 0, "+0"],
    ["% 05d", 42, " 0042"],
    ["%-+6d|", 42, "+42   |"],
    ["%08.3d", -7, "    -007"],
    ["%.0d", 0, ""],
    ["%#.0o", 0, "0"],
    ["%#o", 8, "010"],
    ["%#x", 0, "0"],
    ["%#08X", 255, "0X0000FF"],
    ["%hhd", 200, "-56"],
    ["%hu", 65537, "1"],
    ["%ld", -1, "-1"],
    ["%3c", 65, "  A"],
  ])("%s of the int %d", (format, value, expected) => {
    expect(expand(format, integer(value))).toBe(expected);
  });

  test.each([
    ["%.0f", 0.5, "0"],
    ["%.0f", 1.5, "2"],
    ["%.0f", 2.5, "2"],
    ["%.2f", 0.125, "0.12"],
    ["%.1f", 0.35, "0.3"],
    ["%#.0f", 3, "3."],
    ["%f", -0, "-0.000000"],
    ["%.0f", 1e23, "99999999999999991611392"],
    ["%.25f", 0.1, "0.1000000000000000055511151"],
    ["%+010.2f", 3.14259, "+000003.14"],
    ["%010f", -Infinity, "      -inf"],
    ["%F", NaN, "NAN"],
    ["%e", 0, "0.000000e+00"],
    ["%.2e", 9.996, "1.00e+01"],
    ["%.0E", 2500, "2E+03"],
    ["%.16e", 1e23, "9.9999999999999992e+22"],
    ["%e", 5e-324, "4.940656e-324"],
    ["%g", 0, "0"],
    ["%g", 100000, "100000"],
    ["%g", 999999.5, "1e+06"],
    ["%g", 0.0001, "0.0001"],
    ["%G", 0.00001234, "1.234E-05"],
    ["%#g", 1.5, "1.50000"],
    ["%.0g", 25, "2e+01"],
    ["%a", 0, "0x0p+0"],
    ["%a", 0.1, "0x1.999999999999ap-4"],
    ["%#a", 1, "0x1.p+0"],
    ["%.0a", 1.5, "0x2p+0"],
    ["%.1a", 1.03125, "0x1.0p+0"],
    ["%.15A", -10, "-0X1.400000000000000P+3"],
    ["%010a", 1, "0x00001p+0"],
    ["%a", 5e-324, "0x0.0000000000001p-1022"],
  ])("%s of %d", (format, value, expected) => {
    expect(expand(format, real(value))).toBe(expected);
  });

  test("flags and widths apply to each lane of a vector", () => {
    expect(expand("%#v4hhx", integer([0xfa, 0xfb, 0xfc, 0], 8))).toBe("0xfa,0xfb,0xfc,0");
    expect(expand("%5.1v3hlf", real(1, 2.25, -3))).toBe("  1.0,  2.2, -3.0");
    expect(expand("%v2ld", integer([-1, 2n ** 40n], 64))).toBe("-1,1099511627776");
  });

  test("strings and pointers", () => {
    expect(expand("%10s|%-5.3s|%s", integer(7, 64), integer(7, 64), integer(0, 64))).toBe("  string 7|str  |(null)");
    expect(expand("%p", integer(0xbeef, 64))).toBe("0xbeef");
  });

  test("a width or precision can be an argument", () => {
    expect(expand("%*.*f|", integer(-6), integer(1), real(2))).toBe("2.0   |");
  });

  test("what is malformed or lacks an argument is printed as it stands", () => {
    expect(expand("100%% %y %d %d %", integer(1))).toBe("100% %y 1 %d %");
  });
});

describe("the buffer", () => {
  const readString = () => new TextEncoder().encode("é%d\n");
  const record = (tag, value) => [1, 0, 0, 0, 0, 0, 0, 0, 1, 0, tag, 0, value, 0, 0, 0];
  const format = (used, ...records) =>
    new TextDecoder().decode(
      formatPrintfBuffer(Uint8Array.of(used, 0, 0, 0, 64, 0, 0, 0, ...records.flat()), readString).text,
    );
  const ONE_INT = (1 << 3) | 2;

  test("gives the records that the count covers, with their bytes unchanged", () => {
    expect(format(32, record(ONE_INT, 1), record(ONE_INT, 2), record(ONE_INT, 3))).toBe("é1\né2\n");
  });

  test("ends at damage", () => {
    expect(format(32, record(ONE_INT, 1), record(0xff, 2))).toBe("é1\n");
    expect(format(200, record(ONE_INT, 1), record(ONE_INT, 2).slice(0, 12))).toBe("é1\n");
  });
});
