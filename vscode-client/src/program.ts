// Finds the linewhy program: the setting, the workspace's virtual environment, then PATH.

import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

const ENVIRONMENTS = [".venv", "venv", "env"];
const SCRIPTS = process.platform === "win32" ? "Scripts" : "bin";

export function workspaceFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
}

/** The setting's value. In an untrusted workspace, VS Code gives only the user's own. */
export function configuredPath(): string {
  return vscode.workspace.getConfiguration("linewhy").get("path", "").trim();
}

export async function findProgram(log: vscode.LogOutputChannel): Promise<string | undefined> {
  for (const candidate of candidates()) {
    const found = await which(candidate, { nothrow: true });
    if (found === null) {
      log.debug(`No program at ${candidate}`);
    } else if (!vscode.workspace.isTrusted && isInWorkspace(found)) {
      log.warn(`Skipped ${found}, because the workspace is not trusted`);
    } else {
      log.info(`Using ${found}`);
      return found;
    }
  }
  return undefined;
}

function candidates(): string[] {
  const folders = workspaceFolders();
  const onPath = (name: string) => searchPath().map((folder) => path.join(folder, name));
  const setting = configuredPath()
    .replace(/^~(?=[/\\])/, homedir)
    .replace("${workspaceFolder}", ".");
  // A setting that names nothing is a mistake to report, so nothing else is tried.
  if (path.isAbsolute(setting)) return [setting];
  if (/[/\\]/.test(setting)) return folders.map((folder) => path.resolve(folder, setting));
  if (setting) return onPath(setting);
  const environments = folders.flatMap((folder) =>
    ENVIRONMENTS.map((name) => path.join(folder, name, SCRIPTS, "linewhy")),
  );
  return [...environments, ...onPath("linewhy")];
}

/** The folders on PATH that may hold a program. An activated environment puts its own there. */
export function searchPath(): string[] {
  return (process.env.PATH ?? "")
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .filter((folder) => vscode.workspace.isTrusted || !isInWorkspace(folder));
}

function isInWorkspace(file: string): boolean {
  return workspaceFolders().some(
    (folder) => contains(folder, file) || contains(resolved(folder), resolved(file)),
  );
}

function contains(folder: string, file: string): boolean {
  const way = path.relative(folder, file);
  return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
}

function resolved(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    return file;
  }
}
