// A tab for watching.mjs. As in a browser, reading its answers takes no time from the clients' thread.
import { setTimeout as sleep } from "node:timers/promises";
import { openTab, VIEW } from "../node/tab.mjs";

/** It asks what a drawing asks, and again as soon as it has the answers, which is more than any page does. */
async function watch(ui) {
  const { call, socket } = await openTab(ui);
  void (async () => {
    for (let hopsSince = 0; ; ) {
      const [{ answer }] = await Promise.all([
        call("ask", "view", { ...VIEW, hopsSince }),
        call("ask", "events", 0, false, 1),
      ]);
      hopsSince = answer.nextSerial;
      await sleep(16);
    }
  })();
  return () => socket.terminate();
}

let stop;
process.on("message", async (ui) => {
  stop?.();
  stop = ui ? await watch(ui) : undefined;
  process.send("done");
});
