// Shows the checker's progress on the last row of a terminal. The rows above are made the scrolling region, as apt
// does, so the program's own output never meets the line.

import { stderr } from "../../os/node/output.ts";
import { COUNTER, type Counters } from "../../tools/check/coverage.ts";

/** A short run shows nothing. */
const INTERVAL_MILLISECONDS = 1000;
const [SAVE_CURSOR, RESTORE_CURSOR, CSI] = ["\x1b7", "\x1b8", "\x1b["];
/** Down and up again, which scrolls if the cursor is on the last row. */
const MAKE_ROOM = `\x1bD${CSI}A`;

export function describeCoverage(counters: Counters): string {
  const [launches, items] = [counters[COUNTER.CHECKED], counters[COUNTER.WORK_ITEMS]];
  const count = (number: number, one: string, many: string): string =>
    `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
  return `checked ${count(launches, "launch", "launches")} with ${count(items, "work-item", "work-items")}`;
}

/** Gives what removes the line. */
export function showStatusLine(readCounters: () => Counters): () => void {
  const terminal = process.stderr;
  let shownRows = 0;
  const paint = (region: string, text: string): void =>
    stderr.write(`${SAVE_CURSOR}${CSI}${region}r${CSI}${shownRows};1H${CSI}2K${text}${RESTORE_CURSOR}`);
  const timer = setInterval(() => {
    const { rows, columns } = terminal;
    if (!(rows > 2)) return;
    if (rows !== shownRows) stderr.write(MAKE_ROOM);
    shownRows = rows;
    paint(`1;${rows - 1}`, `cleat: ${describeCoverage(readCounters())} so far`.slice(0, columns - 1));
  }, INTERVAL_MILLISECONDS);
  return () => {
    clearInterval(timer);
    if (shownRows > 0) paint("", "");
  };
}
