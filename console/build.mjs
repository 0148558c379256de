// Bundles the console, and writes it as the C source of src/rest/console/files.h: build.mjs FILE
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};
const folder = dirname(fileURLToPath(import.meta.url));

const { outputFiles } = await build({
  absWorkingDir: folder,
  entryPoints: ["src/main.tsx"],
  entryNames: "[name]-[hash]",
  chunkNames: "part-[hash]",
  outdir: "bundle",
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".ndjson": "text" },
  write: false,
  logLevel: "warning",
});

// The main style sheet has the styles of the parts too.
const files = new Map(
  outputFiles
    .map((file) => [basename(file.path), file.contents])
    .filter(([name]) => !/^part-.*\.css$/.test(name)),
);
const icon = readFileSync(resolve(folder, "src/icon.svg"));
files.set(`icon-${createHash("sha256").update(icon).digest("hex").slice(0, 8)}.svg`, icon);
const page = readFileSync(resolve(folder, "src/index.html"), "utf8").replace(
  /\{(\w+)(\.\w+)\}/g,
  (_, stem, end) =>
    [...files.keys()].find((name) => name.startsWith(`${stem}-`) && name.endsWith(end)),
);
files.set("index.html", page);

const rows = [...files].map(([name, content]) => {
  const bytes = gzipSync(content, { level: 9 });
  const text = [...bytes].map((byte) => `\\${byte.toString(8)}`).join("");
  return `    {"${name}", "${TYPES[extname(name)]}", {"${text}", ${bytes.length}}},\n`;
});
writeFileSync(
  process.argv[2],
  `#include "rest/console/files.h"\n\nconst ConsoleFile console_files[] = {\n${rows.join("")}    {0},\n};\n`,
);
