// Read-only documents: a story, and the two sides of an edit.
// A story is plain text with the server's links laid over it, so recorded text has no markup to use.

import * as vscode from "vscode";
import { LINKED_COMMANDS } from "./hover";
import * as protocol from "./protocol";
import { Server } from "./server";

const STORY = "linewhy-story";
const EDIT = "linewhy-edit";

export class Pages implements vscode.Disposable {
  private readonly links = new Map<string, protocol.Page["links"]>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  private readonly registered: vscode.Disposable;

  constructor(private readonly server: Server) {
    const onDidChange = this.changes.event;
    this.registered = vscode.Disposable.from(
      vscode.workspace.registerTextDocumentContentProvider(STORY, {
        onDidChange,
        provideTextDocumentContent: (uri) => this.storyText(uri),
      }),
      vscode.workspace.registerTextDocumentContentProvider(EDIT, {
        provideTextDocumentContent: (uri) => this.editText(uri),
      }),
      vscode.languages.registerDocumentLinkProvider(
        { scheme: STORY },
        { provideDocumentLinks: ({ uri }) => this.storyLinks(uri) },
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri, isClosed }) => {
        if (isClosed) this.links.delete(uri.toString());
      }),
      server.onDidChange(() => this.refresh()),
    );
  }

  async showStory(target: protocol.Target): Promise<void> {
    const uri = vscode.Uri.from({
      scheme: STORY,
      path: `/${storyTitle(target)}`,
      query: JSON.stringify(target),
    });
    this.changes.fire(uri);
    const document = await vscode.workspace.openTextDocument(uri);
    await vscode.languages.setTextDocumentLanguage(document, STORY);
    const open = vscode.window.visibleTextEditors.find((e) => e.document.uri.scheme === STORY);
    await vscode.window.showTextDocument(uri, {
      viewColumn: open?.viewColumn ?? vscode.ViewColumn.Beside,
    });
  }

  async showDiff({ path, target }: protocol.EditTexts): Promise<void> {
    const query = JSON.stringify(target);
    const side = (fragment: string) =>
      vscode.Uri.from({ scheme: EDIT, path: `/${path}`, query, fragment });
    const title = `${path.split("/").at(-1)} (agent's edit)`;
    await vscode.commands.executeCommand("vscode.diff", side("before"), side("after"), title);
  }

  dispose(): void {
    this.registered.dispose();
  }

  /** A line's story is left alone: by now its number may be another line's. */
  private refresh(): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === STORY && targetOf(uri).line === undefined) this.changes.fire(uri);
    }
  }

  private async storyText(uri: vscode.Uri): Promise<string> {
    const page = await this.server.ask(protocol.page, targetOf(uri));
    this.links.set(uri.toString(), page?.links ?? []);
    return page?.text ?? 'The server gave no answer. "linewhy: Show Log" says why.';
  }

  private storyLinks(uri: vscode.Uri): vscode.DocumentLink[] {
    return (this.links.get(uri.toString()) ?? [])
      .filter(({ command }) => LINKED_COMMANDS.includes(command))
      .map(({ range, command, target }) => {
        // VS Code decodes the arguments twice, so a percent sign travels as a JSON escape.
        const query = JSON.stringify([target]).replaceAll("%", "\\u0025");
        const link = vscode.Uri.from({ scheme: "command", path: command, query });
        return { range: toRange(range), target: link, tooltip: "Open" };
      });
  }

  private async editText(uri: vscode.Uri): Promise<string> {
    const [edit] = (await this.server.ask(protocol.edits, targetOf(uri))) ?? [];
    return (uri.fragment === "before" ? edit?.before : edit?.after) ?? "";
  }
}

export function toRange({ start, end }: protocol.Page["links"][number]["range"]): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

function targetOf(uri: vscode.Uri): protocol.Target {
  return JSON.parse(uri.query) as protocol.Target;
}

function fileName(target: protocol.Target): string {
  return vscode.Uri.parse(target.uri).path.split("/").at(-1) ?? "";
}

function storyTitle(target: protocol.Target): string {
  if (target.activity) return `Activity ${target.activity.replace(/\W/g, "").slice(-6)}`;
  return `Why ${fileName(target)}${target.line === undefined ? "" : `:${target.line + 1}`}`;
}
