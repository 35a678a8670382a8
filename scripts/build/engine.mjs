// From Rust to a folder with the wasm module and its JavaScript bindings.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureBuildTools } from "../setup/build-tools.mjs";
import { root, run, which } from "../setup/shell.mjs";

export const engineFolder = join(root, "web", "engine");

/** @returns {number} when a source of the engine last changed */
function newestSource() {
  const crates = readdirSync(join(root, "crate"), { recursive: true, encoding: "utf8" });
  const built = crates.filter((path) => /^\w+\/(src\/|Cargo\.toml)/.test(path)).map((path) => join("crate", path));
  const paths = [...built, "Cargo.toml", "Cargo.lock", "scripts/build/engine.mjs"];
  return Math.max(...paths.map((path) => statSync(join(root, path)).mtimeMs));
}

/**
 * @param {string} [folder]
 * @param {string[]} [features]
 */
export async function buildEngine(folder = engineFolder, features = []) {
  const bindings = join(folder, "bind.js");
  if (existsSync(bindings) && statSync(bindings).mtimeMs > newestSource()) return;
  ensureBuildTools();
  const where = ["--out-dir", folder, "--out-name", "logarium", "--no-pack"];
  const how = ["--mode", "no-install", "--target", "web", "--release"];
  run("wasm-pack", ["--quiet", "build", "crate/wasm", ...where, ...how, "--", "--locked", `--features=${features}`]);
  const wasm = join(folder, "logarium_bg.wasm");
  if (which("wasm-opt")) run("wasm-opt", ["-Os", "--converge", wasm, "-o", wasm]);

  // wasm-bindgen's bindings hold one instance. Inside a function they give each cluster an instance of its own.
  const { transform } = await import("esbuild");
  const { code } = await transform(readFileSync(join(folder, "logarium.js"), "utf8"), {
    format: "iife",
    globalName: "bindings",
    define: { "import.meta.url": "undefined" },
  });
  writeFileSync(join(folder, "bind.d.ts"), 'export default function bind(): typeof import("./logarium.js");\n');
  writeFileSync(bindings, `export default function bind() {\n${code}\nreturn bindings;\n}\n`);
}
