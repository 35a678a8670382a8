// What a build needs. Each tool is taken from the user's PATH if it will do, then from the cache,
// and is installed only if neither has it.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { attempt, cache, installFromCondaForge, output, root, run, stop, useCached, which } from "./shell.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.96.0";
// Offline, rustup waits for ever instead of failing.
const RUSTUP_PATIENCE = { timeout: 45_000 };

/** It only makes the module smaller, so a build goes on without it. */
export function ensureWasmOpt() {
  if (!which("wasm-opt") && !useCached("binaryen", "wasm-opt")) installFromCondaForge("binaryen", ["binaryen"]);
}

export function ensureNodeModules() {
  const installed = join(root, "node_modules", ".package-lock.json");
  const wanted = join(root, "package-lock.json");
  if (existsSync(installed) && statSync(installed).mtimeMs >= statSync(wanted).mtimeMs) return;
  console.error("Installing the npm packages into node_modules");
  run("npm", ["ci", "--no-audit", "--no-fund", "--ignore-scripts", "--include=dev"]);
}

/** @returns {boolean} */
function rustIsRecent() {
  const wanted = /rust-version = "1\.(\d+)/.exec(readFileSync(join(root, "Cargo.toml"), "utf8"));
  const found = /rustc 1\.(\d+)/.exec(output("rustc", ["--version"]) ?? "");
  return Number(found?.[1]) >= Number(wanted?.[1]);
}

/** @returns {boolean} */
function hasWasmTarget() {
  return existsSync(output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]) ?? "");
}

export function ensureRust() {
  const recent = rustIsRecent();
  if (recent && hasWasmTarget()) return;
  if (useCached("rust", "cargo")) return;
  if (recent && which("rustup")) {
    console.error(`Adding the ${WASM_TARGET} target with rustup`);
    if (attempt("rustup", ["target", "add", WASM_TARGET], RUSTUP_PATIENCE)) return;
  }
  if (installFromCondaForge("rust", [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`])) return;
  if (recent) stop(`Install Rust's WebAssembly target: rustup target add ${WASM_TARGET}`);
  stop(which("rustup") ? "Update Rust: rustup update stable" : "Install Rust: see https://rustup.rs");
}

export function ensureRustLinters() {
  if (output("cargo", ["fmt", "--version"]) && output("cargo", ["clippy", "--version"])) return;
  console.error("Adding rustfmt and clippy with rustup");
  if (attempt("rustup", ["component", "add", "rustfmt", "clippy"], RUSTUP_PATIENCE)) return;
  stop("Install Rust's linters: rustup component add rustfmt clippy");
}

/**
 * @param {string} crate
 * @param {string} folder
 * @param {string} program
 * @param {string[]} args
 * @returns {boolean}
 */
function cargoInstall(crate, folder, program, args) {
  const prefix = join(cache, folder);
  console.error(`Building ${crate} with cargo into ${prefix} (a few minutes, once)`);
  // These tools run for seconds, so a quick build beats a fast binary.
  const env = { ...process.env, CARGO_PROFILE_RELEASE_OPT_LEVEL: "1" };
  return (
    attempt("cargo", ["install", "--quiet", crate, "--root", prefix, ...args], { env }) && useCached(folder, program)
  );
}

/** It runs the Rust tests in browsers. */
export function ensureWasmPack() {
  if (which("wasm-pack") || useCached("wasm-pack", "wasm-pack")) return;
  if (installFromCondaForge("wasm-pack", ["wasm-pack"])) return;
  if (!cargoInstall("wasm-pack", "wasm-pack", "wasm-pack", [])) stop("Install wasm-pack: cargo install wasm-pack");
}

/**
 * The command must be exactly the version of the crate that the module is built with.
 * @returns {string}
 */
function wasmBindgenVersion() {
  const pinned = /wasm-bindgen = "=([\d.]+)"/.exec(readFileSync(join(root, "Cargo.toml"), "utf8"));
  return pinned?.[1] ?? stop("Cargo.toml must pin wasm-bindgen to one version");
}

/**
 * Whether it is on PATH or in the cache, or can be had prebuilt. cargo-binstall takes the one that its makers release.
 * @returns {boolean}
 */
export function hasWasmBindgen() {
  const version = wasmBindgenVersion();
  const folder = `wasm-bindgen-${version}`;
  if (output("wasm-bindgen", ["--version"]) === `wasm-bindgen ${version}`) return true;
  if (useCached(folder, "wasm-bindgen")) return true;
  if (!which("cargo-binstall")) return false;
  const onlyPrebuilt = ["--no-confirm", "--strategies", "crate-meta-data", "--root", join(cache, folder)];
  return (
    attempt("cargo", ["binstall", `wasm-bindgen-cli@${version}`, ...onlyPrebuilt]) && useCached(folder, "wasm-bindgen")
  );
}

/** The tests in browsers need the whole command, for its test runner. */
export function ensureWasmBindgen() {
  const version = wasmBindgenVersion();
  if (hasWasmBindgen()) return;
  if (cargoInstall("wasm-bindgen-cli", `wasm-bindgen-${version}`, "wasm-bindgen", ["--version", version])) return;
  stop(`Install wasm-bindgen: cargo install wasm-bindgen-cli --version ${version}`);
}
