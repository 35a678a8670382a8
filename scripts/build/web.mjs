// From web/ to dist/: the static site, the library for browsers, and the library and command for Node.
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { root, run } from "../setup/shell.mjs";
import { ENGINES } from "./engine.mjs";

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

/** A lesson's name is its file's, after the number that orders it. Its title is its first line. */
function readLessons() {
  return ["course", "incidents"].flatMap((part) =>
    readdirSync(join(root, "web", "lessons", part))
      .sort()
      .map((file) => {
        const script = readFileSync(join(root, "web", "lessons", part, file), "utf8");
        return {
          name: file.replace(/^\d+-|\.scenario$/g, ""),
          part,
          title: script.slice(2, script.indexOf("\n")),
          script,
        };
      }),
  );
}

/** @type {import("esbuild").Plugin} */
const lessons = {
  name: "lessons",
  setup(bundler) {
    bundler.onResolve({ filter: /^all:lessons$/ }, ({ path }) => ({ path, namespace: "lessons" }));
    bundler.onLoad({ filter: /./, namespace: "lessons" }, () => ({
      contents: JSON.stringify(readLessons()),
      loader: "json",
    }));
  },
};

/** @type {import("esbuild").Plugin} */
const wasmInside = {
  name: "wasm inside",
  setup(bundler) {
    bundler.onResolve({ filter: /logarium-wasm\.js$/ }, () => ({ path: join(dist, "logarium-wasm.js") }));
  },
};

/** @type {import("esbuild").Plugin} */
const pageEngine = {
  name: "the page's engine",
  setup(bundler) {
    bundler.onResolve({ filter: /engine\/bind\.js$/ }, () => ({ path: join(ENGINES.page.folder, "bind.js") }));
  },
};

/** @type {import("esbuild").BuildOptions} */
const common = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  target: "es2022",
  loader: { ".scenario": "text" },
  plugins: [stylesAsText, lessons, pageEngine],
  external: ["./logarium-wasm.js"],
  logLevel: "warning",
};

export async function buildWeb() {
  rmSync(dist, { recursive: true, force: true });
  cpSync(join(root, "web", "site"), dist, { recursive: true });
  cpSync(join(ENGINES.page.folder, "logarium_bg.wasm"), join(dist, "logarium.wasm"));
  cpSync(join(ENGINES.node.folder, "logarium_bg.wasm"), join(dist, "node", "logarium.wasm"));
  const wasm = gzipSync(readFileSync(join(dist, "logarium.wasm")), { level: 9 }).toString("base64");
  writeFileSync(join(dist, "logarium-wasm.js"), `export default "${wasm}";\n`);
  await build({
    ...common,
    entryPoints: { logarium: "web/src/index.ts", embed: "web/src/embed.ts" },
    outdir: "dist",
    minify: true,
  });
  const forNode = ["web/src/node/index.ts", "web/src/node/cli.ts"];
  await build({ ...common, entryPoints: forNode, outdir: "dist/node", platform: "node", plugins: [], splitting: true });
  chmodSync(join(dist, "node", "cli.js"), 0o755);
  await buildSingleFile();
  run("npx", ["tsc", "-p", "web/tsconfig.types.json"]);
}

/** A page from `file://` can fetch nothing, so this one holds its script and its wasm. */
async function buildSingleFile() {
  const { outputFiles } = await build({
    ...common,
    entryPoints: ["web/src/single-file.ts"],
    plugins: [stylesAsText, lessons, pageEngine, wasmInside],
    external: [],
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
