// Which program the extension runs.

import assert from "node:assert/strict";
import * as path from "node:path";
import { after, before, test } from "node:test";
import { LINEWHY, Project, writeFile } from "./scratch";
import { VsCode } from "./vscode";
import { becomes, texts } from "./window";

const code = new VsCode();
const onPath = path.join(code.scratch.home, "bin");
// VS Code gives extensions the PATH of a login shell.
writeFile(path.join(code.scratch.home, ".profile"), `PATH="${onPath}:/usr/bin:/bin"\n`);
before(() => code.start({ askForTrust: true }));
after(() => code.stop());

/** Puts a linewhy at `file` that notes each of its starts in the project's `starts`. */
function install(project: Project, file: string, name: string): void {
  const script = `#!/bin/sh\necho ${name} >> "${project.root}/starts"\nexec "${LINEWHY}" "$@"\n`;
  writeFile(path.resolve(project.root, file), script, 0o755);
}

test("a workspace chooses the program only once it is trusted", async () => {
  const project = code.scratch.project("stranger");
  project.agent("Raise the timeout", { "a.py": "TIMEOUT_SECONDS = 30\n" });
  const starts = () => Promise.resolve(project.read("starts")?.trim().split("\n") ?? []);
  install(project, ".venv/bin/linewhy", "environment");
  install(project, "tools/linewhy", "setting");
  project.configure({ "linewhy.path": "tools/linewhy" });
  code.configure({}, "");

  await code.window(project.root, "a.py", async (window) => {
    await becomes(window.status, /not installed/);
    await becomes(window.notifications, /pipx install.*until you trust the workspace/s);
    await window.command("linewhy: Focus on Tasks View");
    await becomes(() => texts(window.sideBar), /program was not found.*pipx install/s);
    await window.screenshot("not-installed");

    install(project, path.join(onPath, "linewhy"), "PATH");
    await window.command("linewhy: Restart Server");
    await becomes(window.status, /1 agent line/);
    await window.editor.click();
    await window.hover(1, /because: Raise the timeout/);
    assert.deepEqual(await starts(), ["PATH"]);

    await window.command("Workspaces: Manage Workspace Trust");
    await window.page
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await becomes(async () => (await starts()).at(-1), "setting");
    project.configure({});
    await becomes(async () => (await starts()).at(-1), "environment");

    project.configure({ "linewhy.path": "/bin/false" });
    await becomes(window.status, /failed/);
    project.configure({ "linewhy.path": "tools/missing" });
    await becomes(window.status, /not installed/);
    project.configure({});
    await becomes(window.rows, ["Raise the timeout"]);
  });
});
