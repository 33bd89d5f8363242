// Bundles the extension, and gathers the licence of each package that went into the bundle.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { buildSync } from "esbuild";

const { metafile } = buildSync({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  external: ["vscode"],
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap(
  (input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? [],
);
writeFileSync("dist/ThirdPartyNotices.txt", [...new Set(folders)].sort().map(notice).join("\n\n"));

function notice(folder: string): string {
  const read = (file: string) => readFileSync(path.join(folder, file), "utf8");
  const { name, version } = JSON.parse(read("package.json")) as { name: string; version: string };
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|thirdpartynotices)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file`);
  return [`===== ${name} ${version} =====`, ...files.sort().map(read)].join("\n\n");
}
