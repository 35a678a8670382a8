// Carries out scenarios on Apache Kafka, with its own producer, consumer and admin client.
import { availableParallelism, totalmem } from "node:os";
import { branches } from "./branches.mjs";
import { Jvm } from "./jvm.mjs";
import { parse } from "./parse.mjs";
import { HUNG_AFTER_MS, Run } from "./run.mjs";
import { atMost, within } from "./wait.mjs";

/** A run mostly sleeps, so several share a processor. Its JVMs may take most of a GiB. */
const RUNS_AT_ONCE =
  Number(process.env.LOGARIUM_RUNS_AT_ONCE) ||
  Math.max(1, Math.min(4 * availableParallelism(), Math.floor(totalmem() / 2 ** 30) - 2));

/** Loads the classes that most runs need. */
const REHEARSAL = `
  cluster brokers=2 group.initial.rebalance.delay.ms=0
  topic create t replicas=2
  consumer add c topic=t group=g manual=true auto.offset.reset=earliest
  produce t
  poll c
  commit c
  expect group g lag=0`;

export class Runner {
  #running = atMost(RUNS_AT_ONCE);
  // Starting JVMs is the heavy part, and too much of it at once would upset the timing of the runs under way.
  #settingUp = atMost(Math.ceil(availableParallelism() / 2));

  static async open() {
    return new Runner(await Jvm.prepare((jvm) => new Runner(jvm).carryOut(parse(REHEARSAL))));
  }

  constructor(jvm) {
    this.jvm = jvm;
  }

  /** Returns a sentence for each `expect` line that Kafka does not bear out. `trace` hears of every line. */
  async carryOut(lines, trace = () => {}) {
    const outcomes = await Promise.allSettled(
      branches(lines).map((branch) => this.#running(() => this.#run(branch, trace))),
    );
    const failure = outcomes.find(({ status }) => status === "rejected");
    if (failure) throw failure.reason;
    const findings = outcomes.flatMap(({ value }) => value);
    const unchecked = lines.find((line) => line.verb === "expect" && !findings.some((each) => each.line === line));
    if (unchecked) throw new Error(`Line ${unchecked.number} was never checked.`);
    const misses = findings.filter(({ instead }) => instead);
    return [...new Set(misses.map(({ line, instead }) => `line ${line.number}, ${line.text}: on Kafka, ${instead}`))];
  }

  async #run(lines, trace) {
    const run = new Run(this.jvm, lines);
    try {
      await this.#settingUp(() => within(HUNG_AFTER_MS, run.setUp()));
      trace(String(run.timescale));
      return await run.play(trace);
    } finally {
      await run.close();
    }
  }

  close() {
    return this.jvm.close();
  }
}
