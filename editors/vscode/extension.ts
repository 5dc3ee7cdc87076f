// The VS Code extension. It only starts `cleat lsp` and `cleat dap`, which do the work.

import { commands, DebugAdapterExecutable, debug, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate({ subscriptions }: ExtensionContext): Promise<void> {
  const outputChannel = window.createOutputChannel("Cleat", { log: true });
  const restartServer = async (): Promise<void> => {
    await deactivate();
    const command = cleatCommand();
    client = new LanguageClient(
      "cleat",
      "Cleat",
      { command, args: ["lsp"] },
      { documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "opencl" })), outputChannel },
    );
    await client.start().catch(() => {
      void window.showErrorMessage(`Could not run '${command} lsp'. Install Cleat, or set cleat.path to its command.`);
    });
  };
  subscriptions.push(
    outputChannel,
    commands.registerCommand("cleat.restartServer", restartServer),
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("cleat.path") && restartServer()),
    debug.registerDebugAdapterDescriptorFactory("cleat", {
      createDebugAdapterDescriptor: ({ workspaceFolder }) =>
        new DebugAdapterExecutable(cleatCommand(), ["dap"], { cwd: workspaceFolder?.uri.fsPath }),
    }),
  );
  await restartServer();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.dispose();
}

function cleatCommand(): string {
  return workspace.getConfiguration("cleat").get<string>("path") || "cleat";
}
