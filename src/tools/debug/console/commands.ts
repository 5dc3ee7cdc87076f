// The commands of the debugger's console: their short names, and what `help` says of them.

export const COMMANDS = {
  across: { short: "a", usage: "[/FORMAT] EXPRESSION", does: "Show a value in every work-item of the group." },
  backtrace: { short: "bt", usage: "", does: "Show the call stack." },
  break: {
    short: "b",
    usage: "[[FILE:]LINE | FUNCTION] [workitem X [Y [Z]]] [if CONDITION]",
    does: "Set a breakpoint.",
  },
  continue: { short: "c", usage: "[COUNT]", does: "Run to the next stop, or to the COUNTth hit of a breakpoint." },
  delete: { short: "d", usage: "[NUMBER]", does: "Remove a breakpoint or watchpoint, or all of them." },
  down: { short: "do", usage: "[COUNT]", does: "Select the frame that this one called." },
  finish: { short: "f", usage: "", does: "Run until the selected function has returned." },
  frame: { short: "fr", usage: "[NUMBER]", does: "Select a frame of the backtrace, or show the selected one." },
  gmem: { short: "gm", usage: "[ADDRESS [SIZE]]", does: "Show bytes of global memory." },
  help: { short: "h", usage: "[COMMAND]", does: "List the commands, or describe one." },
  info: { short: "i", usage: "[break | locals]", does: "Describe the launch, the breakpoints or the variables." },
  list: { short: "l", usage: "[LINE | -]", does: "Show the next ten lines, those around LINE, or the previous ten." },
  lmem: { short: "lm", usage: "[ADDRESS [SIZE]]", does: "Show bytes of the group's local memory." },
  next: { short: "n", usage: "[COUNT]", does: "Run one line, over calls." },
  pmem: { short: "pm", usage: "[ADDRESS [SIZE]]", does: "Show bytes of the work-item's private memory." },
  print: { short: "p", usage: "[/FORMAT] EXPRESSION", does: "Show the value of an OpenCL C expression." },
  quit: { short: "q", usage: "", does: "Leave the debugger, and let the program run on." },
  "reverse-continue": {
    short: "rc",
    usage: "[COUNT]",
    does: "Go back to the last breakpoint, or store to a watchpoint.",
  },
  "reverse-finish": { short: "rf", usage: "", does: "Go back to the line that called the selected function." },
  "reverse-next": { short: "rn", usage: "[COUNT]", does: "Go back one line, over calls." },
  "reverse-step": { short: "rs", usage: "[COUNT]", does: "Go back one line, into calls." },
  step: { short: "s", usage: "[COUNT]", does: "Run one line, into calls." },
  up: { short: "u", usage: "[COUNT]", does: "Select the frame that called this one." },
  watch: { short: "w", usage: "EXPRESSION", does: "Stop when an object changes during this launch." },
  workitem: { short: "wi", usage: "[X [Y [Z]]]", does: "Switch to the work-item with this global id." },
} as const;

export type CommandName = keyof typeof COMMANDS;

const NAMES = Object.keys(COMMANDS) as readonly CommandName[];

export function findCommand(word: string): CommandName {
  const found = NAMES.find((name) => name === word || COMMANDS[name].short === word);
  if (!found) throw new Error(`Unrecognized command '${word}'`);
  return found;
}

export function usageOf(name: CommandName): string {
  return `Usage: ${name} ${COMMANDS[name].usage}`.trimEnd();
}

export function helpOn(word: string): string[] {
  if (word) return [usageOf(findCommand(word)), COMMANDS[findCommand(word)].does];
  const rows = NAMES.map(
    (name) => `  ${name.padEnd(18)}${`(${COMMANDS[name].short})`.padEnd(6)}${COMMANDS[name].does}`,
  );
  return ["Command list:", ...rows, "(type 'help command' for more information)"];
}
