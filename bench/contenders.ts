// What the comparisons share: the implementations named on the command line, and the table of results.

export interface Contender {
  readonly name: string;
  /** The words that go between `env` and the host program. */
  readonly prefix: readonly string[];
}

export const CONTENDERS_HELP = "NAME=PREFIX: a command or assignments to put before the host program";

export function parseContenders(args: readonly string[]): Contender[] {
  return (args.length > 0 ? args : ["cleat=node dist/cli.js run", "system="]).map((text) => {
    const [name] = text.split("=");
    return { name, prefix: text.slice(name.length + 1).match(/\S+/g) ?? [] };
  });
}

export function printRow(label: string, cells: readonly string[]): void {
  console.log(label.padEnd(15) + cells.map((cell) => cell.padStart(13)).join(""));
}

/** Leaves out the runs that failed. */
export function geometricMean(ratios: readonly number[]): number {
  const logs = ratios.map(Math.log).filter(Number.isFinite);
  return Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length);
}
