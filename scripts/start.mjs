// npm start. It builds only what the playground needs, and leaves dist/ alone.
import { join } from "node:path";
import { buildEngines, ENGINES } from "./build/engine.mjs";
import { ensureNodeModules } from "./setup/build-tools.mjs";
import { root, run } from "./setup/shell.mjs";

ensureNodeModules();
await buildEngines(["preview"]);
// Only now is esbuild sure to be installed.
const { buildPreview } = await import("./build/web.mjs");
const command = await buildPreview(join(root, "target", "preview"), ENGINES.preview.folder);
run(process.execPath, [command, ...process.argv.slice(2)]);
