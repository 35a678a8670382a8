// The script of dist/logarium.html, which has the wasm inside it.
import "./index.js";
import { readEngineFromScript, readEngineWith } from "./engine/load.js";

readEngineWith(readEngineFromScript);
