// Running programs, and the per-user cache that missing tools are installed into.
import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const cache =
  process.env.LOGARIUM_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "logarium");

/**
 * Ends the script with one thing for the user to do.
 * @param {string} message
 * @returns {never}
 */
export function stop(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/**
 * The full path of a program on PATH.
 * @param {string} program
 * @returns {string | undefined}
 */
export function which(program) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(isProgram);
}

/**
 * @param {string} path
 * @returns {boolean}
 */
export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} folder */
function putFirstOnPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

/**
 * What a program prints, or undefined if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 * @returns {string | undefined}
 */
export function output(program, args) {
  const result = spawnSync(program, args, { cwd: root, encoding: "utf8", timeout: 60_000 });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

/**
 * Runs a program in the open and says whether it succeeded.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {boolean}
 */
export function attempt(program, args, options = {}) {
  return spawnSync(program, args, { cwd: root, stdio: "inherit", ...options }).status === 0;
}

/**
 * Runs a program in the open and ends the script if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(program, args, options = {}) {
  if (!attempt(program, args, options)) stop(`Failed: ${program} ${args.join(" ")}`);
}

/**
 * Installs conda-forge packages into a folder of the cache and puts it on PATH.
 * @param {string} folder
 * @param {string[]} packages
 * @returns {boolean} false without micromamba, or if it fails
 */
export function installFromCondaForge(folder, packages) {
  if (!which("micromamba")) return false;
  const prefix = join(cache, folder);
  console.error(`Installing ${packages.join(", ")} from conda-forge into ${prefix}`);
  const channel = ["--override-channels", "-c", "conda-forge"];
  if (!attempt("micromamba", ["create", "-y", "-q", "-p", prefix, ...channel, ...packages])) return false;
  putFirstOnPath(join(prefix, "bin"));
  return true;
}

/**
 * Puts a program that an earlier run installed on PATH.
 * @param {string} folder
 * @param {string} program
 * @returns {boolean} whether the cache has it
 */
export function useCached(folder, program) {
  const bin = join(cache, folder, "bin");
  if (!isProgram(join(bin, program))) return false;
  putFirstOnPath(bin);
  return true;
}

/**
 * Only root can, and only on Debian and its kin.
 * @param {string[]} packages
 * @returns {boolean}
 */
export function installWithApt(packages) {
  if (process.getuid?.() !== 0 || !which("apt-get")) return false;
  console.error(`Installing ${packages.join(", ")} with apt-get`);
  const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
  attempt("apt-get", ["update", "-qq"]);
  return attempt("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...packages], {
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
}
