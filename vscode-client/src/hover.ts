// The hover, placed after the language's own.

import * as vscode from "vscode";
import { HoverRequest, MarkupContent } from "vscode-languageclient/node";
import { Server } from "./server";

// The only commands that a link may run. They show things and change nothing.
export const LINKED_COMMANDS = [
  "linewhy.showStory",
  "linewhy.showDiff",
  "linewhy.showLines",
  "linewhy.openLines",
];

export function registerHover(server: Server): vscode.Disposable {
  // VS Code orders hovers by how closely the selector fits, and "*" fits least.
  return vscode.languages.registerHoverProvider("*", {
    async provideHover({ uri }, { line, character }) {
      if (uri.scheme !== "file") return undefined;
      const hover = await server.ask(HoverRequest.type, {
        textDocument: { uri: uri.toString() },
        position: { line, character },
      });
      if (!hover || !MarkupContent.is(hover.contents)) return undefined;
      const text = new vscode.MarkdownString(hover.contents.value);
      text.isTrusted = { enabledCommands: LINKED_COMMANDS };
      return new vscode.Hover(text);
    },
  });
}
