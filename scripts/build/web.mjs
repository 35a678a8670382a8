// From web/ to dist/: the static site, the library for browsers, and the library and command for Node.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { root, run } from "../setup/shell.mjs";
import { engineFolder } from "./engine.mjs";

const dist = join(root, "dist");

/** @type {import("esbuild").Plugin} */
const stylesAsText = {
  name: "styles as text",
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(readFileSync(path, "utf8"), { loader: "css", minify: true });
      return { contents: code, loader: "text" };
    });
  },
};

/** @type {import("esbuild").BuildOptions} */
const common = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  target: "es2022",
  loader: { ".scenario": "text" },
  plugins: [stylesAsText],
  logLevel: "warning",
};

export async function buildWeb() {
  rmSync(dist, { recursive: true, force: true });
  cpSync(join(root, "web", "site"), dist, { recursive: true });
  cpSync(join(engineFolder, "logarium_bg.wasm"), join(dist, "logarium.wasm"));
  await build({ ...common, entryPoints: ["web/src/index.ts"], outfile: "dist/logarium.js", minify: true });
  const forNode = ["web/src/node/index.ts", "web/src/node/cli.ts"];
  await build({ ...common, entryPoints: forNode, outdir: "dist/node", platform: "node", splitting: true });
  chmodSync(join(dist, "node", "cli.js"), 0o755);
  await buildSingleFile();
  run("npx", ["tsc", "-p", "web/tsconfig.types.json"]);
}

/** A page from `file://` can fetch nothing, so this one holds its script and its wasm. */
async function buildSingleFile() {
  const wasm = gzipSync(readFileSync(join(dist, "logarium.wasm")), { level: 9 }).toString("base64");
  const { outputFiles } = await build({
    ...common,
    entryPoints: ["web/src/single-file.ts"],
    define: { GZIPPED_WASM: JSON.stringify(wasm) },
    minify: true,
    write: false,
  });
  const script = `<script type="module">${outputFiles?.[0]?.text}</script>`;
  const page = readFileSync(join(dist, "index.html"), "utf8");
  writeFileSync(
    join(dist, "logarium.html"),
    page.replace(/<script type="module".*<\/script>/, () => script),
  );
}
