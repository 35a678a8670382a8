// npm run test:kills
import { ensureChromium } from "./setup/browsers.mjs";
import { run } from "./setup/shell.mjs";

await import("./build.mjs");
ensureChromium();
run("npx", ["playwright", "test", "kills"], { env: { ...process.env, LOGARIUM_KILLS: "50" } });
