// What `serve` tells on standard error: every event that is not routine.
import type { EventView } from "../engine/types.js";
import { escaped } from "../text.js";
import type { LiveCluster } from "./server/live-cluster.js";
import { complain } from "./terminal.js";

/** Lines are dropped while this much is unread, so that a reader who has stopped costs the server nothing. */
const MAX_UNREAD_BYTES = 1 << 20;

export function logEvents(server: LiveCluster): void {
  // A reader that has gone is no reason to stop serving.
  process.stderr.on("error", () => {});
  server.subscribe((events) => {
    if (process.stderr.writableLength > MAX_UNREAD_BYTES) return;
    const time = new Date().toTimeString().slice(0, "00:00:00".length);
    // A client's id may have a line break in it, which must not start a line of the log.
    const line = ({ text, isTrouble }: EventView) =>
      `${time} ${isTrouble ? "WARN" : "INFO"} ${text.replace(/\n/g, escaped)}`;
    complain(events.map(line).join("\n"));
  }, false);
}
