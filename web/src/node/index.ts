// The library for Node.
import { readFile } from "node:fs/promises";
import { readEngineWith } from "../engine/load.js";

export * from "../library.js";
export { Server, type ServerOptions } from "./server/server.js";

readEngineWith(() => readFile(new URL("./logarium.wasm", import.meta.url)));
