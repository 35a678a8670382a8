// Small stories of a group. Each gives what the members were told along the way.
import { ask, askAbout, until } from "../../node/wire.mjs";

const protocols = [{ name: "range", metadata: "\0\0\0\0\0\x01\0\x05plain\xff\xff\xff\xff" }].map((each) => ({
  ...each,
  metadata: Buffer.from(each.metadata, "latin1"),
}));

export class Member {
  member = "";

  constructor(address, group, { instance, session = 30_000, rebalance = 30_000 } = {}) {
    Object.assign(this, { address, group, instance, session, rebalance });
  }

  async join() {
    const answer = await ask(this.address, "JoinGroup", { ...this, type: "consumer", protocols });
    Object.assign(this, { member: answer.member, generation: answer.generation, members: answer.members });
    return answer.error === 79 ? this.join() : answer.generation;
  }

  async sync() {
    const assignments = this.members.map(({ member }) => ({ member, assignment: Buffer.alloc(10) }));
    return (await ask(this.address, "SyncGroup", { ...this, assignments })).error;
  }

  async enter() {
    await this.join();
    await this.sync();
    return this;
  }

  async heartbeat() {
    return (await ask(this.address, "Heartbeat", this)).error;
  }

  async commit(offset, changes) {
    return (await askAbout(this.address, "OffsetCommit", "plain", { offset, metadata: "" }, { ...this, ...changes }))
      .error;
  }

  async state() {
    const [{ state, members }] = (await ask(this.address, "DescribeGroups", { groups: [this.group] })).groups;
    return `${state} ${members.length}`;
  }
}

const story = (group, tell) => async (cluster) => {
  const address = await cluster.coordinator(group);
  return tell((options) => new Member(address, group, options));
};

export const GROUPS = {
  "a second member starts a rebalance, and the old generation is refused": [
    [27, "PreparingRebalance 2", 0, 2, 2, 27, 0, "Stable 2", 22],
    story("growing", async (member) => {
      const [a, b] = [await member().enter(), member()];
      const joining = b.join();
      const told = [
        await until(() => a.heartbeat()),
        await a.state(),
        await a.commit(1),
        await a.join(),
        await joining,
        await a.commit(2),
      ];
      return [...told, await a.sync(), await a.state(), await a.commit(3, { generation: 1 })];
    }),
  ],
  "a silent member is expelled when its session ends": [
    ["Stable 1", 25, 25],
    story("silent", async (member) => {
      const a = await member({ session: 2000 }).enter();
      const before = await a.state();
      await until(async () => (await a.state()) === "Empty 0");
      return [before, await a.heartbeat(), await a.commit(1)];
    }),
  ],
  "a member that does not rejoin in time is left out": [
    [2, 1, 25],
    story("slow", async (member) => {
      const [a, b] = [await member({ rebalance: 1500 }).enter(), member({ rebalance: 1500 })];
      return [await b.join(), b.members.length, await a.heartbeat()];
    }),
  ],
  "a static member returns without a rebalance, and fences its last life": [
    [1, "Stable 1", 82, 0],
    story("static", async (member) => {
      const [old, fresh] = [await member({ instance: "one" }).enter(), member({ instance: "one" })];
      return [await fresh.join(), await fresh.state(), await old.heartbeat(), await fresh.heartbeat()];
    }),
  ],
  "anyone in the group may commit any partition, but a tool only once it is empty": [
    [0, 25, 68, 0, "Empty 0", 0, 0, "Dead 0"],
    story("leaving", async (member) => {
      const a = await member().enter();
      const asTool = () => a.commit(0, { member: "", generation: -1 });
      const remove = async () => (await ask(a.address, "DeleteGroups", { groups: [a.group] })).groups[0].error;
      const told = [await a.commit(2), await asTool(), await remove(), (await ask(a.address, "LeaveGroup", a)).error];
      return [...told, await a.state(), await asTool(), await remove(), await a.state()];
    }),
  ],
};
