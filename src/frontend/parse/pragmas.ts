// Acts on the pragmas that the preprocessor passes on: FP_CONTRACT, EXTENSION, `unroll`, `pack`, `weak` and `diagnostic`.

import { EXTENSIONS } from "../../builtins/features.ts";
import type { Block } from "../../ir/core/module.ts";
import type { Span } from "../../support/source.ts";
import { requireInteger } from "../sema/expressions/conversions.ts";
import { Sema } from "../sema/sema.ts";
import type { Token, TokenKind } from "../token.ts";
import { parseConditional } from "./expressions.ts";
import { Parser } from "./parser.ts";

export type Unroll = Block["unroll"];

const CONTRACT = /^(?:OPENCL|STDC) FP_CONTRACT (ON|OFF|DEFAULT)$|^clang fp contract \( (on|off|fast) \)$/;
const UNROLL = /^(?:GCC )?unroll(?: (.+))?$|^clang loop .*?unroll_count \( (.+?) \)/;
const CLANG_UNROLL = /^clang loop .*?unroll \( (enable|full|disable) \)/;
const PACK = /^pack \( ?(push|pop)?(?: ,)? ?(1|2|4|8|16)? \)$/;
const EXTENSION = /^OPENCL EXTENSION (\w+) : (enable|disable)$/;
const WEAK = /^weak (\w+)$/;
const DIAGNOSTIC = /^(?:clang|GCC) diagnostic (push|pop|ignored|warning|error)(?: "-W(.*)")?$/;
const IGNORED = /^(?:clang|GCC|STDC|ivdep|region|endregion)\b/;

/** Applies the pragmas up to the next token, and returns the unrolling that they ask of a loop there. */
export function applyPragmas(p: Parser): Unroll {
  let unroll: Unroll;
  for (let pragma = p.takePragma(); pragma; pragma = p.takePragma()) unroll = applyPragma(p, pragma) ?? unroll;
  return unroll;
}

function applyPragma(p: Parser, { text, span }: Token): Unroll {
  const unroll = UNROLL.exec(text);
  if (unroll) {
    const count = unroll[1] ?? unroll[2];
    return count === undefined ? "full" : unrollCount(p, count, span);
  }
  const clangUnroll = CLANG_UNROLL.exec(text);
  if (clangUnroll) return clangUnroll[1] === "disable" ? 1 : "full";
  if (text === "nounroll") return 1;

  const contract = CONTRACT.exec(text);
  const pack = PACK.exec(text);
  const extension = EXTENSION.exec(text);
  const weak = WEAK.exec(text);
  const diagnostic = DIAGNOSTIC.exec(text);
  if (diagnostic) p.sema.warnings.applyPragma(diagnostic[1], diagnostic[2]);
  else if (weak) p.sema.weakNames.add(weak[1]);
  else if (extension) checkExtension(p, extension[1], extension[2], span);
  else if (contract) p.sema.contracts = (contract[1] ?? contract[2]).toUpperCase() !== "OFF";
  else if (pack) applyPack(p.packing, pack[1], pack[2] === undefined ? undefined : Number(pack[2]));
  else if (!IGNORED.test(text)) p.sema.warn("unknown-pragmas", span, "unknown pragma ignored");
  return undefined;
}

/** Every supported extension is always on, so the pragma only tells us what the program expects. */
function checkExtension(p: Parser, name: string, behaviour: string, span: Span): void {
  if (behaviour === "enable" && name !== "all" && !EXTENSIONS.some((extension) => extension.name === name)) {
    p.sema.warn("ignored-pragmas", span, `unsupported OpenCL extension '${name}' - ignoring`);
  }
}

function applyPack(packing: (number | undefined)[], action: string | undefined, bytes: number | undefined): void {
  if (action === "push") packing.push(packing.at(-1));
  if (action === "pop" && packing.length > 1) packing.pop();
  if (bytes !== undefined || action === undefined) packing[packing.length - 1] = bytes;
}

/** The count is a constant expression. It is only a hint, so one that we cannot read is a warning. */
function unrollCount(p: Parser, text: string, span: Span): Unroll {
  const kindOf = (word: string): TokenKind =>
    /^\d/.test(word) ? "number" : /^\w/.test(word) ? "identifier" : "punctuator";
  const tokens = text.split(" ").map((word): Token => ({ kind: kindOf(word), text: word, span }));
  const silent = new Sema({ ...p.sema.context, report: () => {} });
  silent.scope = p.sema.scope;
  const inner = new Parser([...tokens, { kind: "end", text: "", span }], silent);
  let count: bigint | undefined;
  inner.recovering(() => {
    count = requireInteger(silent, parseConditional(inner), "unroll count");
  });
  if (count !== undefined && count >= 0n && inner.atEnd) return Math.max(Number(count), 1);
  p.sema.warn("ignored-pragmas", span, "'#pragma unroll' ignored: its count is not a non-negative integer constant");
  return undefined;
}
