// The script of dist/logarium.html, which has the wasm inside it.
import "./index.js";
import { loadWasmWith } from "./engine/load.js";

loadWasmWith();
