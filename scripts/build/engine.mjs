// From Rust to two folders, each with a wasm module and its JavaScript bindings.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ensureBuildTools } from "../setup/build-tools.mjs";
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

/** A panic names its source file, and that name should not tell where the builder's home is. */
const HIDE_HOME = `--remap-path-prefix=${join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry", "src")}=`;

/** Node's has everything, so the types come from it. Cargo.toml says how each profile trades size for speed. */
export const ENGINES = {
  page: { folder: join(root, "web", "engine", "page"), profile: "release", features: "", shrinks: true },
  node: { folder: join(root, "web", "engine"), profile: "node", features: "node", shrinks: false },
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

export async function buildEngines() {
  const isStale = (/** @type {string} */ path) => !existsSync(path) || statSync(path).mtimeMs <= newestSource();
  const stale = Object.values(ENGINES).filter(({ folder }) => isStale(join(folder, "bind.js")));
  if (stale.length === 0) return;
  ensureBuildTools();
  console.error("Building the engine. The first time, this takes several minutes.");
  // All are waited for, so that a failure leaves no compiler running.
  for (const built of await Promise.allSettled(stale.map(buildEngine))) {
    if (built.status === "rejected") stop(built.reason.message);
  }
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

/** @param {typeof ENGINES.page} engine */
async function buildEngine({ folder, profile, features, shrinks }) {
  const startedAt = new Date();
  const where = ["--out-dir", folder, "--out-name", "logarium", "--no-pack"];
  const how = ["--mode", "no-install", "--no-opt", "--target", "web", "--profile", profile];
  const forCargo = ["--locked", `--features=${features}`];
  const forRustc = shrinks ? [HIDE_HOME, ...LITTLE_INLINING, ...TERSE_PANICS] : [HIDE_HOME];
  await runBeside("wasm-pack", ["--quiet", "build", "crate/wasm", ...where, ...how, "--", ...forCargo], {
    CARGO_ENCODED_RUSTFLAGS: forRustc.join("\x1f"),
    // A released rustc takes a -Z flag only with this.
    ...(shrinks && { RUSTC_BOOTSTRAP: "1" }),
  });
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
