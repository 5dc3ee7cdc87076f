import fc from "fast-check";
import { expect, test } from "vitest";
import { demangledName, shortDemangledName } from "../../src/support/demangle.ts";

test.each([
  ["scale", "scale"],
  ["_Z7barrierj", "barrier(unsigned int)"],
  ["_Z6vload4mPU3AS1Kf", "vload4(unsigned long, float const*)"],
  ["_Z3maxDv4_jS_", "max(unsigned int vector[4], unsigned int vector[4])"],
  ["_ZTS6Reduce", "Reduce"],
  ["_ZTSN3app4BlurIfLi3ELb1EEE", "app::Blur<float, 3, true>"],
  ["_ZTSZ4mainEUlN4sycl3_V12idILi1EEEE0_", "main::{lambda(sycl::id<1>)#2}"],
  [
    "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlNS0_7nd_itemILi2EEEE_",
    "main::{lambda(sycl::handler&)#1}::operator()(sycl::handler&) const::{lambda(sycl::nd_item<2>)#1}",
  ],
  ["_ZTSZ3runIdEvPT_EUlvE_", "run<double>(double*)::{lambda()#1}"],
  ["_ZN3app3BoxIiEC2Ev", "app::Box<int>::Box()"],
  ["_Z1fILi2EEv1AIXplT_Li1EEE", "f<2>(A<(2 + 1)>)"],
  ["_ZN3app", "_ZN3app"],
  ["_Z1fS9_", "_Z1fS9_"],
])("%s is %s", (mangled, shown) => {
  expect(demangledName(mangled)).toBe(shown);
});

test("a long name is shortened, and stays distinct", () => {
  const [a, b] = ["i", "f"].map((last) => shortDemangledName(`_ZTSN3app6ReduceI${"j".repeat(30)}${last}EE`));
  expect(a).toMatch(/^app::Reduce<>#[\da-f]+$/);
  expect(b).not.toBe(a);
});

test("any name gives a short text", () => {
  const piece = fc.constantFrom(..."N E I Z S_ S0_ S1_ T_ P K J L 1a Ul _ i v F TS Dp St C1 A".split(" "));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60 }), (pieces) => demangledName(`_Z${pieces.join("")}`).length < 2 ** 16),
  );
  const deep = `_Z1f${"P".repeat(100_000)}i`;
  expect(demangledName(deep)).toBe(deep);
});
