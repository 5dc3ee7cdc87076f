import { expect, test } from "vitest";
import { renderDiagnostics } from "../../src/support/render.ts";
import { SourceFile } from "../../src/support/source.ts";

function spanOf(text: string, part: string) {
  const start = text.indexOf(part);
  return { file: new SourceFile("blur.cl", text), start, end: start + part.length };
}

test("shows the place, the line, a hint and notes", () => {
  const text = "int4 pixels;\r\n\tsum = pixels[\r\n i];\0";
  const log = renderDiagnostics([
    {
      severity: "error",
      message: "no good",
      span: spanOf(text, "pixels[\r\n i]"),
      hint: "try this",
      notes: [{ message: "ends here", span: spanOf(text, "];") }],
    },
    { severity: "warning", message: "about the options" },
  ]);
  expect(log.split("\n")).toEqual([
    "blur.cl:2:8: error: no good",
    "  2 | \tsum = pixels[",
    "    | \t      ^~~~~~~",
    "  hint: try this",
    "blur.cl:3:3: note: ends here",
    "  3 |  i]; ",
    "    |   ^~",
    "warning: about the options",
    "",
  ]);
});

test("shows only part of a long line", () => {
  const span = spanOf(`${"a ".repeat(5000)}here${" b".repeat(5000)}`, "here");
  const [head, line, marker] = renderDiagnostics([{ severity: "error", message: "m", span }]).split("\n");
  expect(head).toBe("blur.cl:1:10001: error: m");
  expect(line.length).toBeLessThan(200);
  expect(marker.indexOf("^~~~")).toBe(line.indexOf("here"));
});
