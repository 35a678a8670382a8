// The script of dist/logarium.html, which has the wasm inside it.
import "./index.js";
import { wholeEngine } from "./engine/load.js";

wholeEngine.readWith();
