// npm runs this when it packs the package or installs it from git, and those need dist/.
// It also runs it after a plain `npm install` in a checkout, which should not wait for a build.
import { resolve } from "node:path";
import { root } from "./setup/shell.mjs";

const { npm_command: command = "", npm_config_ignore_scripts: isUnwanted, INIT_CWD: from = "" } = process.env;
const isPlainInstall = ["install", "ci"].includes(command) && resolve(from) === resolve(root);
if (!isPlainInstall && isUnwanted !== "true") await import("./build.mjs");
