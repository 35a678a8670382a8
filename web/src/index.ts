// The library for browsers. Importing it defines <logarium-playground>.

import { LogariumPlayground } from "./element/playground.js";
import type { ClusterEvent, Outcome } from "./library.js";

export * from "./library.js";
export type { LogariumPlayground };

// A server that renders pages has no DOM.
if (globalThis.customElements && !customElements.get("logarium-playground")) {
  customElements.define("logarium-playground", LogariumPlayground);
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
