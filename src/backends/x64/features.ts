/** What the back end may use beyond x86-64-v3, which has AVX2, FMA, BMI1, BMI2 and LZCNT. */
export interface X64Features {
  /** x86-64-v4: AVX-512 F, VL, BW, DQ and CD. */
  readonly avx512: boolean;
}

export function vectorBytesOf({ avx512 }: X64Features): number {
  return avx512 ? 64 : 32;
}
