// Draws on the editor: gutter and ruler marks, and the reason at the end of the current line.

import * as vscode from "vscode";
import * as protocol from "./protocol";
import { Server } from "./server";
import { Status } from "./status";

const TYPING_PAUSE_MS = 200;
const CURSOR_PAUSE_MS = 60;

export function registerMarks(server: Server, status: Status): vscode.Disposable {
  const styles = [markStyle(false), markStyle(true)];
  const reason = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("linewhy.reason"), fontStyle: "italic", margin: "0 3em" },
  });

  async function drawMarks(editor: vscode.TextEditor): Promise<void> {
    const { uri, version } = editor.document;
    const found =
      uri.scheme === "file" && (await server.ask(protocol.blocks, { uri: String(uri) }));
    if (editor.document.version !== version) return;
    const blocks = found || [];
    for (const { modified, gutter, ruler } of styles) {
      const ranges = blocks
        .filter((block) => block.modified === modified)
        .map((block) => new vscode.Range(block.first, 0, block.last, 0));
      editor.setDecorations(gutter, isOn("gutterMarks") ? ranges : []);
      editor.setDecorations(ruler, isOn("rulerMarks") ? ranges : []);
    }
    if (editor === vscode.window.activeTextEditor) status.showBlocks(blocks);
  }

  async function drawReason(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme !== "file") return;
    const { uri, version } = editor.document;
    const line = editor.selection.active.line;
    const contentText =
      isOn("currentLineReason") && (await server.ask(protocol.note, { uri: String(uri), line }));
    if (editor.document.version !== version || editor.selection.active.line !== line) return;
    const end = editor.document.lineAt(line).range.end;
    const range = new vscode.Range(end, end);
    const notes = contentText ? [{ range, renderOptions: { after: { contentText } } }] : [];
    editor.setDecorations(reason, notes);
  }

  const marksSoon = debounced(() => Promise.all(vscode.window.visibleTextEditors.map(drawMarks)));
  const reasonSoon = debounced(drawReason);

  function redraw(delay: number): void {
    marksSoon(delay);
    reasonSoon(delay);
  }

  // A reason must not stay beside another line while its successor is on the way.
  function hideReason(): void {
    vscode.window.visibleTextEditors.forEach((editor) => editor.setDecorations(reason, []));
  }

  let cursorLine: number | undefined;
  return vscode.Disposable.from(
    reason,
    ...styles.flatMap(({ gutter, ruler }) => [gutter, ruler]),
    server.onDidChange(() => redraw(0)),
    vscode.window.onDidChangeVisibleTextEditors(() => redraw(0)),
    vscode.window.onDidChangeActiveTextEditor(() => {
      cursorLine = undefined;
      hideReason();
      status.showBlocks([]);
      redraw(0);
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => {
      const line = textEditor.selection.active.line;
      if (textEditor !== vscode.window.activeTextEditor || line === cursorLine) return;
      cursorLine = line;
      hideReason();
      reasonSoon(CURSOR_PAUSE_MS);
    }),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (document.uri.scheme !== "file" || contentChanges.length === 0) return;
      hideReason();
      redraw(TYPING_PAUSE_MS);
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("linewhy")) redraw(0);
    }),
  );
}

function markStyle(modified: boolean) {
  const color = new vscode.ThemeColor(modified ? "linewhy.modifiedLine" : "linewhy.agentLine");
  const shared = { isWholeLine: true, rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed };
  return {
    modified,
    // A bar at the gutter's edge. A gutter icon would stop a click from setting a breakpoint.
    gutter: vscode.window.createTextEditorDecorationType({
      ...shared,
      borderColor: color,
      borderStyle: modified ? "dotted" : "solid",
      borderWidth: "0 0 0 2px",
    }),
    ruler: vscode.window.createTextEditorDecorationType({
      ...shared,
      overviewRulerColor: color,
      overviewRulerLane: vscode.OverviewRulerLane.Center,
    }),
  };
}

function isOn(setting: string): boolean {
  return vscode.workspace.getConfiguration("linewhy").get(setting) === true;
}

function debounced(work: () => Promise<unknown>): (delay: number) => void {
  let timer: NodeJS.Timeout | undefined;
  return (delay) => {
    clearTimeout(timer);
    timer = setTimeout(() => void work(), delay);
  };
}
