// Makes `src/protocol.d.ts` from `protocol.json`, and `dist` from `src` and `public`.

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { compile } from "json-schema-to-typescript";

/** Pi's own objects, which the schema leaves open and `src/shapes.d.ts` describes. */
const SHAPES = ["Message", "StreamEvent", "ToolResult", "Usage"];

async function types(): Promise<string> {
  const schema = JSON.parse(readFileSync("protocol.json", "utf8"));
  for (const name of SHAPES) schema.definitions[name] = { tsType: `shapes.${name}` };
  return compile(schema, "Protocol", {
    additionalProperties: false,
    bannerComment: `// Made by \`scripts/build-web\` from \`protocol.json\`. Do not edit.\n\nimport type * as shapes from "./shapes.d.ts";`,
    style: { printWidth: 120 },
  });
}

/** The licence of each library that is in the bundle. */
function licences(inputs: string[]): string {
  const folders = inputs.flatMap((input) => input.match(/^node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []);
  const texts = [...new Set(folders)].sort().map((folder) => {
    const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
    return `== ${folder.replace("node_modules/", "")}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
  });
  return texts.join("\n");
}

writeFileSync("src/protocol.d.ts", await types());
rmSync("dist", { recursive: true, force: true });
cpSync("public", "dist", { recursive: true });
const { metafile } = await build({
  entryPoints: [
    { in: "src/main.tsx", out: "page" },
    { in: "src/styles/page.css", out: "page" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  banner: { js: "// The licences of the libraries in this file are at /licences.txt." },
  define: { "process.env.NODE_ENV": '"production"' },
  metafile: true,
});
writeFileSync("dist/licences.txt", licences(Object.keys(metafile.inputs)));
