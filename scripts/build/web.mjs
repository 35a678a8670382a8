// From web/ to dist/: the static site, the library for browsers, and the library and command for Node.
import { chmodSync, cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { minify } from "terser";
import { root, run } from "../setup/shell.mjs";
import { ENGINES } from "./engine.mjs";
import { lessonList, readLessons } from "./lessons.mjs";
import { addPosters } from "./posters.mjs";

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

/**
 * The indentation of the views' templates would survive minifying. Nothing in the views depends on it.
 * @type {import("esbuild").Plugin}
 */
const withoutIndentation = {
  name: "without indentation",
  setup(bundler) {
    bundler.onLoad({ filter: /src[\\/]element[\\/].*\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/^ +/gm, ""),
      loader: "ts",
    }));
  },
};

/** The scripts that logarium.js loads only when it needs them. */
const PARTS = /\/(logarium-wasm|zip|zip-writer|translation|authoring|lesson-[\w-]+)\.js$/;

/**
 * @param {{ builtIn?: string, bundled?: RegExp }} options for a single file, the site whose parts it takes in; and the
 *   parts that are bundled from their source
 * @returns {import("esbuild").Plugin}
 */
const parts = ({ builtIn, bundled }) => ({
  name: "parts",
  setup(bundler) {
    bundler.onResolve({ filter: PARTS }, ({ path }) => {
      if (bundled?.test(path)) return undefined;
      const name = basename(path);
      return builtIn ? { path: join(builtIn, "parts", name) } : { path: `./parts/${name}`, external: true };
    });
  },
});

/**
 * @param {string} folder
 * @returns {import("esbuild").Plugin}
 */
const pageEngine = (folder) => ({
  name: "the page's engine",
  setup(bundler) {
    bundler.onResolve({ filter: /engine\/bind\.js$/ }, () => ({ path: join(folder, "bind.js") }));
  },
});

/**
 * A part that brings the page's own code along finds the other parts beside it. It is handed an engine, and loads none.
 * @type {import("esbuild").Plugin}
 */
const withinPart = {
  name: "within a part",
  setup(bundler) {
    bundler.onResolve({ filter: PARTS }, ({ path }) => ({ path: `./${basename(path)}`, external: true }));
    bundler.onLoad({ filter: /engine[\\/]load\.ts$/ }, () => ({
      contents: 'export function instantiateEngine() { throw new Error("A part cannot load the engine."); }',
    }));
  },
};

/** @type {import("esbuild").BuildOptions} */
const common = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  target: "es2022",
  // lit-html's build for Node is the same, except that it can be imported where there is no DOM.
  platform: "neutral",
  conditions: ["node"],
  mainFields: ["module", "main"],
  loader: { ".scenario": "text" },
  logLevel: "warning",
};

/**
 * @param {string} engine its folder
 * @returns {import("esbuild").BuildOptions}
 */
const forPages = (engine) => ({
  ...common,
  plugins: [stylesAsText, withoutIndentation, lessonList, pageEngine(engine), parts({})],
  minify: true,
});

/**
 * @param {string} site the folder to make
 * @param {string} engine its folder
 */
async function buildSite(site, engine) {
  rmSync(site, { recursive: true, force: true });
  cpSync(join(root, "web", "site"), site, { recursive: true });
  cpSync(join(engine, "logarium_bg.wasm"), join(site, "logarium.wasm"));
  await buildParts(site);
  const entryPoints = { logarium: "web/src/index.ts", embed: "web/src/embed.ts" };
  await build({ ...forPages(engine), entryPoints, outdir: site });
  await buildSingleFile(site, engine);
}

/**
 * The site alone. Its example post has no posters, since Node's engine draws those.
 * @param {string} site
 * @param {string} engine
 * @returns {Promise<string>} the path of a script that serves it
 */
export async function buildPreview(site, engine) {
  await buildSite(site, engine);
  const outfile = join(site, "node", "ui.mjs");
  const contents = 'import { ui } from "./web/src/node/ui.js"; await ui(process.argv.slice(2));';
  await build({ ...common, stdin: { contents, resolveDir: root }, platform: "node", outfile });
  return outfile;
}

/**
 * For the script that every figure loads. After terser it is 4% smaller, gzipped, than esbuild leaves it.
 * @param {string} path
 */
async function shrink(path) {
  const { code = "" } = await minify(readFileSync(path, "utf8"), { module: true, ecma: 2020, compress: { passes: 2 } });
  writeFileSync(path, code);
}

export async function buildWeb() {
  await buildSite(dist, ENGINES.page.folder);
  await shrink(join(dist, "logarium.js"));
  cpSync(join(ENGINES.node.folder, "logarium_bg.wasm"), join(dist, "node", "logarium.wasm"));
  await buildLivePage();
  const forNode = {
    index: "web/src/node/index.ts",
    cli: "web/src/node/cli.ts",
    remark: "web/src/node/remark.ts",
    "server-thread": "web/src/node/server/server-thread.ts",
    // For the build, which draws many pictures in one process.
    render: "web/src/node/render.ts",
    // For the tests that make the disk fail, which they can do only on their own thread.
    "live-cluster": "web/src/node/server/live-cluster.ts",
  };
  await build({
    ...common,
    entryPoints: forNode,
    outdir: "dist/node",
    platform: "node",
    plugins: [stylesAsText, lessonList, parts({ bundled: /\/(translation|zip)\.js$/ })],
    splitting: true,
    // `ws` is CommonJS, and requires Node's own modules.
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module";\nconst require = requireFrom(import.meta.url);',
    },
    external: ["bufferutil", "utf-8-validate"],
  });
  chmodSync(join(dist, "node", "cli.js"), 0o755);
  await addPosters(dist);
  buildTypes();
}

/** What `serve --ui` serves. It is not part of the static site. */
async function buildLivePage() {
  const outdir = join(dist, "node", "ui");
  await build({ ...forPages(ENGINES.page.folder), entryPoints: { live: "web/src/live/index.ts" }, outdir });
  cpSync(join(root, "web", "src", "live", "index.html"), join(outdir, "index.html"));
}

/** tsc declares every module. Only those that the entries lead to are kept. */
function buildTypes() {
  run("npx", ["tsc", "-p", "web/tsconfig.types.json"]);
  const folder = join(dist, "types");
  const reached = new Set(["index", "node/index", "node/remark"].map((entry) => join(folder, `${entry}.d.ts`)));
  for (const path of reached) {
    const imports = readFileSync(path, "utf8").matchAll(/(?:from|import) "(\..*)\.js"/g);
    for (const [, name] of imports) reached.add(join(dirname(path), `${name}.d.ts`));
  }
  const kept = [...reached].map((path) => ({ path, text: readFileSync(path, "utf8") }));
  rmSync(folder, { recursive: true });
  for (const { path, text } of kept) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

/** @param {string} site */
async function buildParts(site) {
  const outdir = join(site, "parts");
  await build({
    ...common,
    conditions: [],
    entryPoints: ["web/src/inspector/zip.ts", "web/src/inspector/zip-writer.ts"],
    outdir,
    minify: true,
  });
  await build({ ...common, entryPoints: ["web/src/translation/translation.ts"], outdir, minify: true });
  await build({
    ...common,
    entryPoints: ["web/src/authoring/authoring.ts"],
    plugins: [stylesAsText, lessonList, withinPart],
    outdir,
    minify: true,
  });
  const write = (/** @type {string} */ name, /** @type {string} */ text) =>
    writeFileSync(join(outdir, `${name}.js`), `export default ${JSON.stringify(text)};\n`);
  write("logarium-wasm", gzipSync(readFileSync(join(site, "logarium.wasm")), { level: 9 }).toString("base64"));
  for (const { name, script } of readLessons()) write(`lesson-${name}`, script);
}

/**
 * A page from `file://` can fetch nothing, so this one holds its script and its wasm.
 * @param {string} site
 * @param {string} engine
 */
async function buildSingleFile(site, engine) {
  const { outputFiles } = await build({
    ...common,
    entryPoints: ["web/src/single-file.ts"],
    plugins: [stylesAsText, lessonList, pageEngine(engine), parts({ builtIn: site })],
    minify: true,
    write: false,
    supported: { "inline-script": true },
  });
  const script = `<script type="module">${outputFiles?.[0]?.text}</script>`;
  const page = readFileSync(join(site, "index.html"), "utf8");
  writeFileSync(
    join(site, "logarium.html"),
    page.replace(/<link rel="preload".*<\/script>/s, () => script),
  );
}
