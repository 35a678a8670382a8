// The lessons and scenarios, carried out on Apache Kafka with its own clients. Their `expect` lines must hold there too.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { root } from "../../scripts/setup/shell.mjs";
import { EXCLUSIONS } from "./runner/exclusions.mjs";
import { Runner } from "./runner/index.mjs";
import { obstacles } from "./runner/obstacles.mjs";
import { parse } from "./runner/parse.mjs";
import { solvedTask } from "./runner/task.mjs";

const FOLDERS = ["web/lessons/course", "web/lessons/incidents", "tests/scenarios"];
/** These run without --full. They are short, and hold however slow the machine is. */
const ALWAYS = [
  "web/lessons/course/01-what-kafka-is-for.scenario",
  "web/lessons/course/02-offsets.scenario",
  "web/lessons/course/20-recovery.scenario",
  "web/lessons/incidents/11-retries.scenario",
];

const scenarios = FOLDERS.flatMap((folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith(".scenario"))
  .map((path) => {
    const text = readFileSync(join(root, path), "utf8");
    return { path, lines: parse(text), task: solvedTask(text) };
  });

function whyNot({ path, lines }) {
  return obstacles(lines).join("; ") || EXCLUSIONS[path];
}

test("at least 40 scenarios can be carried out, and the lists name only such as can", () => {
  assert.ok(scenarios.filter((scenario) => !whyNot(scenario)).length >= 40);
  const expressible = scenarios.filter(({ lines }) => obstacles(lines).length === 0).map(({ path }) => path);
  for (const path of [...ALWAYS, ...Object.keys(EXCLUSIONS)]) assert.ok(expressible.includes(path), path);
});

test("a line that the runner does not know keeps its scenario out", () => {
  assert.deepEqual(obstacles(parse("dance broker-1\nexpect ledger lost=0")), ["dance: the runner has no such command"]);
  assert.deepEqual(obstacles(parse("topic create t")), ["it expects nothing"]);
});

test("a lesson is carried out with its controls' defaults, and without what it only shows", () => {
  const lesson = `
    producer add p acks=$acks linger.ms=$linger
    layers logs
    play $linger over=1s
    choice acks all|1
    slider linger 1s..9s value=2s
    goal "Stored" producer p acked=1
    produce t value=$5`;
  assert.deepEqual(
    parse(lesson).map(({ verb, words, options }) => [verb, words, options]),
    [
      ["producer add", ["p"], { acks: "all", "linger.ms": "2s" }],
      ["step", ["2s"], { over: "1s" }],
      ["produce", ["t"], { value: "$5" }],
    ],
  );
});

describe("on Kafka", { concurrency: true }, () => {
  let runner;
  before(async () => {
    runner = await Runner.open();
  });
  after(() => runner?.close());

  test("a false expectation fails, whatever its subject", async () => {
    const story = `
      cluster brokers=1
      topic create t
      produce t key=k count=5
      consumer add c topic=t group=g manual=true enable.auto.commit=false auto.offset.reset=earliest
      poll c max=1
      seek c t-0 3
      poll c
      commit c`;
    const untruths = {
      "partition t-0 log-end=5 records>5": "records is 5",
      "partition t-0 colour!=red": "colour cannot be read",
      "topic t partitions=2": "partitions is 1",
      "segment t-0 0 active=false": "active is true",
      "record t-0 0 key=null": "key is 6b",
      "record t-0 9 key=k": "t-0 has no record 9.",
      "node broker-1 fenced=true": "fenced is false",
      "group g t-0 committed=none owner!=c": "committed is 5, owner is c",
      "producer default acked<5": "acked is 5",
      "consumer c received=5": "received is 3",
      "ledger skipped=0 lost=1": "skipped is 2, lost is 0",
      "last error=CORRUPT_MESSAGE": "error is NONE",
    };
    const expectations = Object.keys(untruths).map((untruth) => `expect ${untruth}`);
    const found = await runner.carryOut(parse([story, ...expectations].join("\n")));
    assert.deepEqual(
      found.map((sentence) => sentence.split("on Kafka, ")[1]),
      Object.values(untruths),
    );
  });

  test("an expectation that comes true only later fails", async () => {
    const tooSoon = `
      cluster brokers=1
      topic create t
      producer add p linger.ms=80s
      produce t by=p wait=false
      step 1s
      expect producer p acked=1`;
    const [sentence] = await runner.carryOut(parse(tooSoon));
    assert.match(sentence, /on Kafka, acked is 0$/);
  });

  for (const scenario of scenarios) {
    const isWanted = process.env.LOGARIUM_FULL || ALWAYS.includes(scenario.path);
    if (!isWanted) continue;
    test(scenario.path, { skip: whyNot(scenario) }, async () => {
      assert.deepEqual(await runner.carryOut(scenario.lines), []);
    });
    if (!scenario.task || !process.env.LOGARIUM_FULL) continue;
    test(`${scenario.path}, its task solved`, { skip: whyNot({ ...scenario, lines: scenario.task }) }, async () => {
      assert.deepEqual(await runner.carryOut(scenario.task), []);
    });
  }
});
