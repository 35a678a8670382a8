// The two phases of a transaction's end. Each lights up when the message that brings it about has arrived.
import type { ClusterView } from "../../engine/types.js";
import { COMPLETE, DECIDED, transactionAnchor } from "../stage/transactions.js";
import type { Picture } from "./flights.js";
import type { Flight } from "./schedule.js";

const UNREACHED = { background: "var(--wash)", color: "var(--soft)" };

export function animatePhases({ boxes }: Picture, { transactions }: ClusterView, flights: Flight[]): void {
  for (const { producerId } of transactions) {
    const own = flights.filter((flight) => flight.producerId === producerId);
    const marked = own.flatMap(({ kind, partition }) => (kind === "marker" ? [partition] : []));
    const confirmations = flights.filter(({ kind, partition }) => kind === "confirm" && marked.includes(partition));
    const holdBack = (step: number, causes: Flight[]) => {
      const phase = boxes.get(transactionAnchor(producerId))?.element.querySelector(`[data-step="${step}"]`);
      if (causes.length > 0) phase?.animate([UNREACHED, UNREACHED], Math.max(...causes.map(({ arrives }) => arrives)));
    };
    holdBack(
      DECIDED,
      own.filter(({ kind }) => kind === "end"),
    );
    holdBack(COMPLETE, [...own, ...confirmations]);
  }
}
