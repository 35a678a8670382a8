// Brokers, gathered by the racks that they stand in.
import { html } from "lit/html.js";
import type { NodeView } from "../../engine/types.js";

/** `draw` is also given the broker's place in the list. Without racks, the brokers are drawn as they are. */
export function inRacks(brokers: NodeView[], draw: (broker: NodeView, at: number) => unknown): unknown[] {
  const racks = [...new Set(brokers.map(({ rack }) => rack))];
  return racks.map((rack) => {
    const own = brokers.filter((broker) => broker.rack === rack);
    const drawn = own.map((broker) => draw(broker, brokers.indexOf(broker)));
    const isDown = own.every(({ state }) => state === "down");
    return rack === null
      ? drawn
      : html`<div class="rack ${isDown ? "down" : ""}" role="group" aria-label="Rack ${rack}"><small>rack ${rack}</small>${drawn}</div>`;
  });
}
