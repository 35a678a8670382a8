// npm run test:git
import { ensureChromium } from "./setup/browsers.mjs";
import { ensureNodeModules } from "./setup/build-tools.mjs";
import { run } from "./setup/shell.mjs";

ensureNodeModules();
ensureChromium();
run("node", ["tests/node/package.test.mjs", "--from-git"]);
