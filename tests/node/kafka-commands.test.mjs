// Kafka's own commands in a script. tests/kafka/commands.test.mjs holds their output to the real tools'.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Cluster } from "logarium";
import { started } from "./servers.mjs";

const QUICKSTART = `$ bin/kafka-topics.sh --create --topic notes --bootstrap-server localhost:9092
Created topic notes.
$ bin/kafka-console-producer.sh --topic notes --bootstrap-server localhost:9092
>It's the first
>{"second": "$HOME"}
>^C
$ bin/kafka-console-consumer.sh --topic notes --from-beginning --bootstrap-server localhost:9092
It's the first`;
const READ = 'It\'s the first\n{"second": "$HOME"}\nProcessed a total of 2 messages';

const texts = async (cluster, script) => (await cluster.run(script)).map(({ text }) => text);

test("a tutorial runs as it is copied, here and on a server", async (context) => {
  for (const cluster of [await Cluster.open(), await started(context)]) {
    const outcomes = await cluster.run(QUICKSTART);
    assert.deepEqual(
      outcomes.map(({ line, kind, text }) => [line, kind, text]),
      [
        [1, "tool", "Created topic notes."],
        [3, "tool", ""],
        [7, "tool", READ],
      ],
    );
    assert.equal(outcomes[0].ran, "topic create notes");
  }
});

test("paths, prompts, containers, continuations and a blog's dashes change nothing", async () => {
  const lines = [
    "kafka-topics --create --topic t --partitions 2",
    "me@box:~/kafka$ ./bin/kafka-topics.sh --create \\\n>   --topic=t \\\r\n  --partitions 2 # two",
    "C:\\kafka> bin\\windows\\kafka-topics.bat --create ^\n --topic t --partitions 2",
    "docker compose exec kafka-one /opt/kafka/bin/kafka-topics.sh --create --topic t --partitions 2 --bootstrap-server $BROKER",
    "\ufeffkafka-topics\u00a0–create —topic “t” --partitions 2",
  ];
  for (const line of lines) {
    const [{ ran }] = await (await Cluster.open()).run(line);
    assert.equal(ran, "topic create t partitions=2", line);
  }
});

test("a producer takes its lines from echo and from a here-document, with keys and headers", async () => {
  const cluster = await Cluster.open();
  const producer = "kafka-console-producer --topic t --reader-property parse.key=true --property key.separator=:";
  await cluster.run(`echo -e 'a:1\\nb:2' | ${producer}\n${producer} --property null.marker=NIL <<END\nc:NIL\nEND`);
  await cluster.run("printf 'h:x\\tnull\\n' | kafka-console-producer --topic t --property parse.headers=true");
  const read =
    "kafka-console-consumer --topic t --from-beginning --property print.key=true --property print.headers=true --property null.literal=-";
  assert.deepEqual(await texts(cluster, read), [
    "NO_HEADERS\ta\t1\nNO_HEADERS\tb\t2\nNO_HEADERS\tc\t-\nh:x\t-\tnull\nProcessed a total of 4 messages",
  ]);
});

test("a consumer in a group goes on where it left off, and ends beside a producer that never does", async () => {
  const cluster = await Cluster.open();
  await cluster.run("topic create t\nproduce t count=3 values=v{n}");
  const read = "kafka-console-consumer --topic t --group g --from-beginning";
  assert.deepEqual(await texts(cluster, `${read} --max-messages 2\n${read}`), [
    "v0\nv1\nProcessed a total of 2 messages",
    "v2\nProcessed a total of 1 messages",
  ]);
  await cluster.run("produce t count=forever every=10ms");
  assert.match((await texts(cluster, read))[0], /Processed a total of \d{1,3} messages$/);
});

test("Kafka's refusal is a result, and any other undoes the script and names its cause", async () => {
  const cluster = await Cluster.open();
  await cluster.run("topic create t");
  const [refused] = await cluster.run("kafka-topics --create --topic t");
  assert.equal(refused.error, "TOPIC_ALREADY_EXISTS");
  const cases = [
    ["kafka-topics --list --frobnicate", /kafka-topics has no --frobnicate/],
    ["kafka-topics --list --zookeeper z:2181", /no --zookeeper/],
    ["kafka-acls.sh --list", /kafka-acls is not here/],
    ["kafka-topics --list | grep t", /no shell here/],
    ["kafka-topics --describe --topic 'a", /quote is not closed/],
    ["kafka-topics --create --topic v --config retention.sm=1", /Did you mean "retention.ms"/],
    ["kafka-topics --list --topic '(a*)*b'", /three repeats/],
    ["kafka-dump-log --files t-0/00000000000000000007.log", /There is no broker-1\/t-0/],
  ];
  for (const [line, message] of cases) {
    await assert.rejects(cluster.run(`kafka-topics --create --topic u\n\n${line}`), { line: 3, message });
    assert.deepEqual(await texts(cluster, "kafka-topics --list"), ["t"]);
  }
});

test("a secret in a flag is not repeated", async () => {
  const line = `kafka-console-producer --topic t --producer-property 'sasl.jaas.config=m required password="hunter2";' <<< x`;
  const outcomes = await (await Cluster.open()).run(`${line}\nexpect topic t records=1`);
  assert.doesNotMatch(JSON.stringify(outcomes), /hunter2/);
});
