// From Rust to folders that each have a wasm module and its JavaScript bindings.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ensureRust, ensureWasmOpt, hasWasmBindgen, WASM_TARGET } from "../setup/build-tools.mjs";
import { root, stop, which } from "../setup/shell.mjs";
import { nameFunctionsInOrder } from "./function-order.mjs";

/** gzip sees only 32 KiB at a time. Functions that are alike compress far better if they stay whole and side by side. */
const OPTIONS = [
  "--one-caller-inline-max-function-size=0",
  "--always-inline-max-function-size=0",
  "--flexible-inline-max-function-size=0",
  "--low-memory-unused",
  "--zero-filled-memory",
  "--skip-pass=local-cse",
];
const SHRINKING = [
  ...OPTIONS,
  "-Os",
  // These two rebuild each function's loops and branches.
  "--flatten",
  "--rereloop",
  "-Os",
  "-Os",
  // Alignment is only a hint, and loads and stores are more alike without it.
  "--dealign",
  "--strip-producers",
  "--reorder-functions-by-name",
];

/** Reading the module in again undoes a little of the shrinking, so that is repeated. */
const AFTER_ORDERING = [...OPTIONS, "-Os", "--dealign", "--reorder-functions-by-name"];

/**
 * LLVM takes 15,000 off the cost of inlining a function that has one caller, so it merges nearly all of those, and they
 * no longer look alike. At these prices that discount is worth 15 instructions, beside the 3 that any function may cost.
 */
const LITTLE_INLINING = [
  "-Cllvm-args=-inline-instr-cost=1000",
  "-Cllvm-args=-inline-call-penalty=5000",
  "-Cllvm-args=-inline-threshold=3000",
];

/**
 * Each place that can panic would keep its line, and the code that prints its error for debugging. Node's engine has
 * both, and runs the same scripts.
 */
const TERSE_PANICS = ["-Zlocation-detail=none", "-Zfmt-debug=none"];

/** The constants lie above the stack. With less than the usual 1 MiB of it, each of their addresses is a byte shorter. */
const SHORT_ADDRESSES = "-Clink-arg=-zstack-size=851968";

/** A panic names its source file, and that name should not tell where the builder's home is. */
const HIDE_HOME = `--remap-path-prefix=${join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src")}=`;

const ENGINE_FOLDER = join(root, "web", "engine");
const TARGET_FOLDER = resolve(root, process.env.CARGO_TARGET_DIR ?? "target");
const FOR_PAGES = {
  profile: "release",
  features: "",
  rustFlags: [...LITTLE_INLINING, ...TERSE_PANICS, SHORT_ADDRESSES],
};

/** Cargo.toml says how each profile trades size for speed. */
export const ENGINES = {
  page: { ...FOR_PAGES, folder: join(ENGINE_FOLDER, "page"), shrinks: true },
  // For `npm start`. Over loopback its size does not matter, so nobody waits for it to be shrunk.
  preview: { ...FOR_PAGES, folder: join(ENGINE_FOLDER, "preview"), shrinks: false },
  // It has everything, so the types come from it.
  node: { profile: "node", features: "node", rustFlags: [], folder: ENGINE_FOLDER, shrinks: false },
};

/** @returns {number} when a source of the engine last changed */
function newestSource() {
  const crates = readdirSync(join(root, "crate"), { recursive: true, encoding: "utf8" });
  const built = crates
    .filter((path) => /^\w+\/(src\/|Cargo\.toml|build\.rs)/.test(path))
    .map((path) => join("crate", path));
  const paths = [...built, "Cargo.toml", "Cargo.lock", "scripts/build/engine.mjs", "scripts/build/function-order.mjs"];
  return Math.max(...paths.map((path) => statSync(join(root, path)).mtimeMs));
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} [variables] to add to its environment
 */
async function runBeside(program, args, variables) {
  const [status] = await once(
    spawn(program, args, { cwd: root, stdio: "inherit", env: { ...process.env, ...variables } }),
    "exit",
  );
  if (status !== 0) throw new Error(`Failed: ${program} ${args.join(" ")}`);
}

/** @param {(keyof typeof ENGINES)[]} names */
export async function buildEngines(names) {
  const isStale = (/** @type {string} */ path) => !existsSync(path) || statSync(path).mtimeMs <= newestSource();
  const stale = names.map((name) => ENGINES[name]).filter(({ folder }) => isStale(join(folder, "bind.js")));
  if (stale.length === 0) return;
  ensureRust();
  if (stale.some(({ shrinks }) => shrinks)) ensureWasmOpt();
  console.error("Building the engine. The first time, this takes several minutes.");
  const bindgen = prepareBindgen();
  // All are waited for, so that a failure leaves no compiler running.
  for (const built of await Promise.allSettled([bindgen, ...stale.map((engine) => buildEngine(engine, bindgen))])) {
    if (built.status === "rejected") stop(built.reason.message);
  }
}

/** @typedef {(wasm: string, folder: string) => Promise<void>} Bindgen */

/**
 * A prebuilt wasm-bindgen is used if there is one. Otherwise its library is compiled, while the engine is.
 * @returns {Promise<Bindgen>}
 */
async function prepareBindgen() {
  if (hasWasmBindgen()) {
    return (wasm, folder) =>
      runBeside("wasm-bindgen", [wasm, "--target", "web", "--out-name", "logarium", "--out-dir", folder]);
  }
  await runBeside("cargo", ["build", "--quiet", "--locked", "-p", "logarium-bindgen", "--profile", "tool"]);
  return (wasm, folder) => runBeside(join(TARGET_FOLDER, "tool", "logarium-bindgen"), [wasm, folder]);
}

/**
 * wasm-bindgen ends the name of each import with a hash, which does not compress. Each becomes a number, padded to
 * the same length so that nothing in the module moves.
 * @param {string} wasm the module's path
 * @param {string} bindings
 * @returns {string} the bindings, with the same names
 */
function numberImports(wasm, bindings) {
  const module = readFileSync(wasm);
  const names = WebAssembly.Module.imports(new WebAssembly.Module(module)).map(({ name }) => name);
  const numbered = new Map(names.map((name, index) => [name, String(index).padStart(name.length, "_")]));
  for (const [name, number] of numbered) module.write(number, module.indexOf(name));
  writeFileSync(wasm, module);
  return bindings.replace(/\b__wb\w+/g, (name) => numbered.get(name) ?? name);
}

/**
 * @param {typeof ENGINES.page} engine
 * @param {Promise<Bindgen>} bindgen
 */
async function buildEngine({ folder, profile, features, rustFlags, shrinks }, bindgen) {
  const startedAt = new Date();
  const what = ["-p", "logarium-wasm", "--target", WASM_TARGET, "--profile", profile, `--features=${features}`];
  await runBeside("cargo", ["build", "--quiet", "--locked", ...what], {
    CARGO_ENCODED_RUSTFLAGS: [HIDE_HOME, ...rustFlags].join("\x1f"),
    // A released rustc takes a -Z flag only with this.
    ...(rustFlags.length > 0 && { RUSTC_BOOTSTRAP: "1" }),
  });
  await (await bindgen)(join(TARGET_FOLDER, WASM_TARGET, profile, "logarium_wasm.wasm"), folder);
  const wasm = join(folder, "logarium_bg.wasm");
  if (shrinks && which("wasm-opt")) {
    await runBeside("wasm-opt", [...SHRINKING, wasm, "-o", wasm]);
    writeFileSync(wasm, nameFunctionsInOrder(readFileSync(wasm)));
    await runBeside("wasm-opt", [...AFTER_ORDERING, wasm, "-o", wasm]);
  }

  // wasm-bindgen's bindings hold one instance. Inside a function they give each cluster an instance of its own.
  const { transform } = await import("esbuild");
  const bindings = readFileSync(join(folder, "logarium.js"), "utf8");
  const { code } = await transform(shrinks ? numberImports(wasm, bindings) : bindings, {
    format: "iife",
    globalName: "bindings",
    define: { "import.meta.url": "undefined" },
  });
  writeFileSync(join(folder, "bind.d.ts"), 'export default function bind(): typeof import("./logarium.js");\n');
  writeFileSync(join(folder, "bind.js"), `export default function bind() {\n${code}\nreturn bindings;\n}\n`);
  // A source that was edited during the build counts as newer.
  utimesSync(join(folder, "bind.js"), startedAt, startedAt);
}
