// The library for browsers. Importing it defines <logarium-playground>.
import type { LogariumPlayground } from "./element/playground.js";

export * from "./library.js";
export type { LogariumPlayground };

declare function require(path: "./element/playground.js"): typeof import("./element/playground.js");

// A server that renders pages has no DOM. The bundler turns `require` into code that runs only if it is reached.
if (globalThis.customElements && !customElements.get("logarium-playground")) {
  customElements.define("logarium-playground", require("./element/playground.js").LogariumPlayground);
}

declare global {
  interface HTMLElementTagNameMap {
    "logarium-playground": LogariumPlayground;
  }
}
