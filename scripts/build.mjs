// npm run build
import { buildEngines } from "./build/engine.mjs";
import { ensureNodeModules } from "./setup/build-tools.mjs";

ensureNodeModules();
await buildEngines(["page", "node"]);
// Only now is esbuild sure to be installed.
const { buildWeb } = await import("./build/web.mjs");
await buildWeb();
