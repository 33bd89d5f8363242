// Headless Neovim, with the config that the docs give.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as path from "node:path";
import { after, test } from "node:test";
import { EDITORS, REPOSITORY, Scratch, SCRIPTS, writeFile } from "./scratch";

const scratch = new Scratch();
after(() => scratch.remove());

test("Neovim shows the hover and the lens", () => {
  const project = scratch.project("決済 shop");
  project.write("pay.py", "import gateway\nTIMEOUT = 5\n");
  project.agent("Raise the timeout", { "pay.py": "import gateway\nTIMEOUT = 30\n" });
  const manual = readFileSync(path.join(REPOSITORY, "docs/editor.md"), "utf8");
  const config = path.join(scratch.home, "init.lua");
  writeFile(config, /```lua\n(.*?)```/s.exec(manual)?.[1] ?? "");

  const nvim = [path.join(EDITORS, "bin/nvim"), "--headless", "-n", "-u", config];
  const script = ["-l", path.join(__dirname, "neovim.lua")];
  const output = project.run("env", [`PATH=${SCRIPTS}:${scratch.env.PATH}`, ...nvim, ...script]);
  const seen = JSON.parse(output) as { hover: string; lens: string; story: string };
  assert.match(seen.hover, /Why:.* because: Raise the timeout.*- TIMEOUT = 5\n\+ TIMEOUT = 30/s);
  assert.match(seen.lens, /^1 agent activity · last: Raise the timeout/);
  assert.match(seen.story, /^# pay.py: 1 activity.*Lines: 3$/s);
});
