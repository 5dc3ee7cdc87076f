/** The part of the build options that the front end reads. */
export interface LanguageOptions {
  /** 100, 110, 120, 200, 300 or 310. */
  readonly version: number;
  /** `-D` and `-U`, in order. A name may carry parameters; no value means `-U`. */
  readonly macros: readonly { readonly name: string; readonly value?: string }[];
  readonly includeDirectories: readonly string[];
  readonly singlePrecisionConstant: boolean;
  readonly fastRelaxedMath: boolean;
  readonly finiteMathOnly: boolean;
  /** The `-W` options, without the `-W`, in order. */
  readonly warningFlags?: readonly string[];
  /**
   * The source comes from a program binary of format 1, and must mean what it meant when it was stored. Then `long long`
   * is `long`, ambiguous calls and scalar literals beside vectors may lose value, and newer macros are not defined.
   */
  readonly isFormat1?: boolean;
}
