// `cleat lsp`: the language server, on standard input and output.

import { type Command, Option } from "commander";
import { createConnection } from "vscode-languageserver/node";
import { LanguageServer } from "../lsp/server.ts";

export function define(command: Command): void {
  command
    // The protocol suggests these, and some editors pass them unasked.
    .addOption(new Option("--stdio").hideHelp())
    .addOption(new Option("--clientProcessId <N>").hideHelp())
    .action(() => new LanguageServer(createConnection(process.stdin, process.stdout)).listen());
}
