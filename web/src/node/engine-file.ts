// Importing this has the engine read from beside the package's scripts.
import { readFile } from "node:fs/promises";
import { readEngineWith } from "../engine/load.js";

readEngineWith(() => readFile(new URL("./logarium.wasm", import.meta.url)));
