// The script of dist/logarium.html, which has the wasm inside it.
import "./index.js";
import { loadWasmWith } from "./engine/load.js";

declare const GZIPPED_WASM: string;

loadWasmWith(() => {
  const bytes = Uint8Array.from(atob(GZIPPED_WASM), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
});
