// The library for Node.
import "./engine-file.js";

export * from "../library.js";
export type { ServerOptions } from "./server/options.js";
export { Server } from "./server/server.js";
