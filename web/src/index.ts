// The library for browsers. Importing it defines <logarium-playground>.

import { figuresFromCodeBlocks } from "./element/figure/code-blocks.js";
import { LogariumPlayground } from "./element/playground.js";
import type { ClusterEvent, Outcome } from "./library.js";

export * from "./library.js";
export type { LogariumPlayground };
export { figuresFromCodeBlocks };

// A server that renders pages has no DOM.
if (globalThis.customElements && !customElements.get("logarium-playground")) {
  customElements.define("logarium-playground", LogariumPlayground);
  if (document.readyState !== "loading") figuresFromCodeBlocks();
  else document.addEventListener("DOMContentLoaded", () => figuresFromCodeBlocks());
}

declare global {
  interface HTMLElementTagNameMap {
    "logarium-playground": LogariumPlayground;
  }

  interface HTMLElementEventMap {
    "logarium-ready": CustomEvent<null>;
    "logarium-outcome": CustomEvent<Outcome>;
    "logarium-event": CustomEvent<ClusterEvent>;
    "logarium-error": CustomEvent<Error>;
  }
}
