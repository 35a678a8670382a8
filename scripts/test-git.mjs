// npm run test:git
import { ensureChromium } from "./setup/browsers.mjs";
import { ensureBuildTools } from "./setup/build-tools.mjs";
import { run } from "./setup/shell.mjs";

ensureBuildTools();
ensureChromium();
run("node", ["tests/node/package.test.mjs", "--from-git"]);
