// Small stories of brokers that fail. Each leaves all three running.
import { setTimeout as sleep } from "node:timers/promises";
import { ask, askAbout, until } from "../../node/wire.mjs";
import { Member } from "./groups.mjs";

async function values(cluster, broker, topic) {
  const { records } = await askAbout(cluster.at(broker), "Fetch", topic, { offset: 0 });
  return [...String(records).matchAll(/<(\w+)>/g)].map(([, value]) => value).join();
}

const withIsr = (isr) => (state) => state.isr === isr;

export const FAULTS = {
  "a killed leader is succeeded, knows a retry, and gets its place back only by election": [
    [
      0,
      { leader: 2, epoch: 1, isr: "2,3" },
      0,
      1,
      { leader: 2, epoch: 1, isr: "1,2,3" },
      { leader: 1, epoch: 2, isr: "1,2,3" },
      "a,b",
    ],
    async (cluster) => {
      await cluster.create("killed", [1, 2, 3]);
      const stamp = { id: 424_242, epoch: 0, sequence: 0 };
      const told = [await cluster.produce(1, "killed", "<a>", {}, stamp)];
      await cluster.fault("kill", 1);
      told.push(
        await cluster.settled("killed", withIsr("2,3")),
        await cluster.produce(2, "killed", "<a>", {}, stamp),
        await cluster.produce(2, "killed", "<b>"),
      );
      await cluster.fault("start", 1);
      told.push(await cluster.settled("killed", withIsr("1,2,3")));
      await askAbout(cluster.any, "ElectLeaders", "killed", 0);
      told.push(await cluster.settled("killed", ({ leader }) => leader === 1));
      return [
        ...told,
        await until(async () => (await values(cluster, 1, "killed")).endsWith("b") && values(cluster, 1, "killed")),
      ];
    },
  ],
  "a frozen follower times a write out, which stays, and then leaves the ISR": [
    [{ error: 7 }, "", { leader: 1, epoch: 0, isr: "1,2" }, "a", { leader: 1, epoch: 0, isr: "1,2,3" }],
    async (cluster) => {
      await cluster.create("frozen", [1, 2, 3]);
      await cluster.fault("freeze", 3);
      const told = [await cluster.produce(1, "frozen", "<a>", { timeout: 500 }), await values(cluster, 1, "frozen")];
      told.push(await cluster.settled("frozen", withIsr("1,2")), await until(() => values(cluster, 1, "frozen")));
      await cluster.fault("thaw", 3);
      return [...told, await cluster.settled("frozen", withIsr("1,2,3"))];
    },
  ],
  "under min.insync.replicas, acks=all is refused and acks=1 stays unreadable": [
    [{ error: 19 }, 0, "", "b"],
    async (cluster) => {
      await cluster.create("short", [1, 2], { "min.insync.replicas": 2 });
      await cluster.fault("stop", 2);
      await cluster.settled("short", withIsr("1"));
      await sleep(500);
      const told = [
        await cluster.produce(1, "short", "<a>"),
        await cluster.produce(1, "short", "<b>", { acks: 1 }),
        await values(cluster, 1, "short"),
      ];
      await cluster.fault("start", 2);
      return [...told, await until(() => values(cluster, 1, "short"))];
    },
  ],
  "acks=1 loses a write, and the old leader truncates": [
    [1, 1, "a,c", "a,c"],
    async (cluster) => {
      await cluster.create("hasty", [1, 2]);
      await cluster.produce(1, "hasty", "<a>");
      await cluster.fault("freeze", 2);
      await sleep(1200); // until the follower's last fetch has come back empty
      const told = [await cluster.produce(1, "hasty", "<b>", { acks: 1 })];
      await cluster.fault("kill", 1);
      await cluster.fault("thaw", 2);
      await cluster.settled("hasty", ({ leader }) => leader === 2);
      told.push(await cluster.produce(2, "hasty", "<c>"), await values(cluster, 2, "hasty"));
      await cluster.fault("start", 1);
      await cluster.settled("hasty", withIsr("1,2"));
      await askAbout(cluster.any, "ElectLeaders", "hasty", 0);
      await cluster.settled("hasty", ({ leader }) => leader === 1);
      return [
        ...told,
        await until(async () => (await values(cluster, 1, "hasty")).includes(",") && values(cluster, 1, "hasty")),
      ];
    },
  ],
  "with no replica in sync there is no leader, until an unclean election loses records": [
    [-1, 0, { leader: 2, epoch: 2, isr: "2" }, "a"],
    async (cluster) => {
      await cluster.create("unclean", [1, 2]);
      await cluster.produce(1, "unclean", "<a>");
      await cluster.fault("stop", 2);
      await cluster.produce(1, "unclean", "<b>");
      await cluster.fault("stop", 1);
      await cluster.fault("start", 2);
      const told = [
        (await cluster.state("unclean")).leader,
        (await askAbout(cluster.any, "ElectLeaders", "unclean", 0, { type: 1 })).error,
      ];
      told.push(
        await cluster.settled("unclean", ({ leader }) => leader === 2),
        await until(() => values(cluster, 2, "unclean")),
      );
      await cluster.fault("start", 1);
      return told;
    },
  ],
  "a follower cuts off a batch with a wrong base offset, and is in sync without it": [
    [0, 1, "b"],
    async (cluster) => {
      await cluster.create("misnumbered", [1, 2]);
      await cluster.fault("stop", 2);
      await cluster.settled("misnumbered", withIsr("1"));
      const told = [await cluster.produce(1, "misnumbered", "<a>")];
      await cluster.corrupt(1, "misnumbered-0/00000000000000000000.log", 6, 255);
      await cluster.fault("start", 2);
      await cluster.settled("misnumbered", withIsr("1,2"));
      await sleep(1000); // until the follower has truncated
      await cluster.fault("stop", 1);
      await cluster.settled("misnumbered", ({ leader }) => leader === 2);
      told.push(await cluster.produce(2, "misnumbered", "<b>"), await values(cluster, 2, "misnumbered"));
      await cluster.fault("start", 1);
      return told;
    },
  ],
  "a group and its offsets move with their coordinator": [
    [0, 0, 2],
    async (cluster) => {
      await until(async () =>
        (await ask(cluster.any, "Metadata", { topics: ["__consumer_offsets"] })).topics[0].partitions.every(
          ({ isr }) => isr.length === 3,
        ),
      );
      const a = await new Member(await cluster.coordinator("moving"), "moving", { session: 60_000 }).enter();
      const [told, broker] = [[await a.commit(2)], cluster.brokers.indexOf(a.address) + 1];
      await cluster.fault("kill", broker);
      a.address = await cluster.coordinator("moving");
      told.push(await a.heartbeat(), (await askAbout(a.address, "OffsetFetch", "plain", 0, a)).offset);
      await cluster.fault("start", broker);
      return told;
    },
  ],
};
