// Settings as engineers have them at hand, pasted in place of a script.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Cluster, ScriptError } from "logarium";
import { started } from "./servers.mjs";

async function pasted(text, before = "") {
  const cluster = await Cluster.open();
  await cluster.run(before);
  const outcomes = await cluster.run(text);
  const report = outcomes.find(({ command }) => command === "paste")?.text;
  const commands = outcomes.map(({ command }) => command).filter((command) => command !== "paste");
  return { cluster, commands, report };
}

const COMPOSE = `x-shared: &shared
  KAFKA_PROCESS_ROLES: broker
  KAFKA_LOG_RETENTION_MS: 9007199254740993
  KAFKA_SSL_KEY_PASSWORD: hunter2
services:
  control:
    image: apache/kafka:4.3.1
    environment:
      - KAFKA_PROCESS_ROLES=controller
  east:
    image: apache/kafka:4.3.1
    environment: {<<: *shared, KAFKA_BROKER_RACK: east}
    healthcheck:
      test: kafka-topics --list
  west:
    image: apache/kafka:4.3.1
    environment:
      <<: *shared
      KAFKA_BROKER_RACK: west
  shop:
    image: shop
    environment:
      KAFKA_NUM_PARTITIONS: 9`;
const DESCRIBED = `Topic: orders\tTopicId: AAAAAAAAAAAAAAAAAAAAAQ\tPartitionCount: 3\tReplicationFactor: 3\tConfigs: min.insync.replicas=2,cleanup.policy=compact,delete
\tTopic: orders\tPartition: 0\tLeader: 5\tReplicas: 1,5,2\tIsr: 5,1\tElr: \tLastKnownElr: 
\tTopic: orders\tPartition: 1\tLeader: 2\tReplicas: 2,3,1\tIsr: 2\tElr: \tLastKnownElr: 
\tTopic: orders\tPartition: 2\tLeader: none\tReplicas: 3,4,1\tIsr: \tElr: 4\tLastKnownElr: `;

/** Each has what is pasted, the commands that it must become, and what its report must say. */
const CASES = {
  "a compose file": [
    COMPOSE,
    ["cluster brokers=2 controllers=1 racks=east,west log.retention.ms=9007199254740993"],
    /shop: a service that is no Kafka broker.*ssl.key.password: not modelled/s,
  ],
  "a broker's variables": [
    `  - KAFKA_CFG_NUM_PARTITIONS=4\n  - "KAFKA_CFG_LOG_ROLL_HOURS=\${ROLL:-2}"\n  KAFKA_LOG_RETENTION_MS: \${KEEP} # ours`,
    ["cluster num.partitions=4 log.roll.hours=2"],
    /log.retention.ms: its value is a variable/,
  ],
  "a server.properties with a client's and a topic's settings": [
    "node.id=1\nmessage.max.bytes=2000000\nmax.request.size=2000000\nretention.ms=5\nlog.retention.huors=1\nlog.segment.bytes=big",
    ["cluster message.max.bytes=2000000"],
    /max.request.size: a producer's setting, which a real broker ignores.*The broker's is log.retention.ms.*Did you mean "log.retention.hours".*log.segment.bytes: its value cannot be used/s,
  ],
  "a topic's names alone, which are defaults": ["retention.ms=5000", ["cluster log.retention.ms=5000"], /defaults/],
  "a producer's properties": [
    "bootstrap.servers=x:9092\nacks=1\ncompression.type=lz4",
    ["producer alter default acks=1 compression.type=lz4"],
    /bootstrap.servers: not modelled/,
  ],
  "a consumer's timeouts": [
    "group.id=g\nrequest.timeout.ms=9000\nsession.timeout.ms=20000",
    [
      "topic create events",
      "consumer add consumer topic=events group=g request.timeout.ms=9000 session.timeout.ms=20000",
    ],
    /^Read as a consumer's settings\./,
  ],
  "librdkafka's names": [
    "bootstrap.servers=x\nmessage.max.bytes=3000000\nqueue.buffering.max.ms=20\nsasl.password=hunter2",
    ["producer alter default partitioner=crc32 enable.idempotence=false max.request.size=3000000 linger.ms=20"],
    /for librdkafka/,
  ],
  "Java's log": [
    `12:00:01 INFO [main] ProducerConfig values: \n\tacks = -1\n\tlinger.ms = 50\n\tssl.key.password = [hidden]\n\ttransactional.id = pay\n\n12:00:02 INFO Kafka version: 4.3.1
12:00:03 INFO [main] ConsumerConfig values: \n\tgroup.id = g\n\tgroup.instance.id = null\n\tpartition.assignment.strategy = [class org.apache.kafka.clients.consumer.RoundRobinAssignor]`,
    [
      "producer add producer linger.ms=50 transactional.id=pay",
      "topic create events",
      "consumer add consumer topic=events group=g partition.assignment.strategy=roundrobin",
    ],
    /ProducerConfig and ConsumerConfig/,
  ],
  "Spring's properties": [
    "spring.datasource.password=hunter2\nspring.kafka.producer.batchSize=32KB\nspring.kafka.producer.properties[linger.ms]=9",
    ["producer alter default batch.size=32KiB linger.ms=9"],
    /^Read as Spring's settings\./,
  ],
  "Spring's YAML": [
    "spring:\n  kafka:\n    template.default-topic: pay\n    consumer:\n      group-id: g\n      enable-auto-commit: true\n      isolation-level: READ_COMMITTED\n    properties:\n      fetch.min.bytes: 7",
    [
      "topic create pay",
      "consumer add consumer topic=pay group=g fetch.min.bytes=7 enable.auto.commit=true isolation.level=read_committed",
    ],
    /^Read as Spring's settings\./,
  ],
  "a KafkaTopic": [
    "kind: KafkaTopic\nmetadata:\n  name: pay\nspec:\n  topicName: Pay_1\n  partitions: 2\n  replicas: 4\n  config:\n    retention.ms: -1\n    preallocate: true",
    ["cluster brokers=4", "topic create Pay_1 partitions=2 replicas=4 retention.ms=-1"],
    /preallocate: not modelled/,
  ],
  "a Terraform topic": [
    `resource "confluent_kafka_topic" "pay" {\n  kafka_cluster { id = "name" }\n  topic_name = "pay" # name = "no"\n  partitions_count = 6\n  config = {\n    "cleanup.policy" = "compact"\n    "retention.ms" = var.keep\n  }\n  credentials {\n    secret = "hunter2"\n  }\n}`,
    ["topic create pay partitions=6 cleanup.policy=compact"],
    /retention.ms: its value is a variable/,
  ],
};

for (const [name, [text, expected, said]] of Object.entries(CASES)) {
  test(`${name} goes to its owner, however it was saved`, async () => {
    const saved = [
      text,
      `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
      `\n\`\`\`\n${text}\n\`\`\`\n`,
      text.replace(/^/gm, "  ").replaceAll(" ", "\u00a0"),
    ];
    for (const variant of saved) {
      const { commands, report } = await pasted(variant);
      assert.deepEqual(commands, expected);
      assert.match(report, said);
      for (const command of expected) assert.ok(report.includes(`\n  ${command}`));
      assert.doesNotMatch(report, /hunter2/);
    }
  });
}

test("a description is described back as it was pasted, and takes the place of its namesake", async () => {
  const { cluster } = await pasted(
    DESCRIBED,
    "topic create orders partitions=5 segment.ms=20m\nproduce orders count=forever every=1s",
  );
  const [{ text }] = await cluster.run("kafka-topics --describe --topic orders");
  const partitions = (description) =>
    description
      .split("\n")
      .slice(1)
      .join("\n")
      .replace(/LastKnownElr: \d*/g, "");
  assert.equal(partitions(text), partitions(DESCRIBED));
  assert.match(text, /Configs: cleanup.policy=compact,delete,min.insync.replicas=2\n/);
  await cluster.run(
    "expect topic orders records=0\nheal\nstart broker-4\nstep 30s\nexpect metrics UnderReplicatedPartitions=0",
  );
});

test("brokers that are numbered from 0 are renumbered, and commands may follow", async () => {
  const text =
    "$ kafka-topics.sh --describe --topic t\nTopic: t  Partition: 0  Leader: 0  Replicas: 7,0  Isr: 0,7\nproduce t\nexpect partition t-0 leader=1 replicas=2,1 records=1";
  assert.match((await pasted(text)).report, /The brokers 0, 7 are 1, 2 here\./);
});

test("described settings take the place of a topic's own", async () => {
  const text =
    "Dynamic configs for topic t are:\n  retention.ms=1000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=1000}";
  assert.deepEqual((await pasted(text, "topic create t segment.ms=5")).commands, [
    "topic alter t segment.ms=null retention.ms=1000",
  ]);
});

test("a mistake is placed in the text as it was pasted, changes nothing, and tells no secret", async () => {
  const cases = [
    [`${DESCRIBED}\nkill nobody`, 5, /nobody/],
    ["acks=1\nhunter2 is the password", 2, /neither a setting/],
    ["services:\n  a:\n    password: *hunter2", 3, /YAML cannot be read/],
    ["my password is hunter2", 1, /neither a command nor settings/],
    ["topic create t\nprodcue t", 2, /Did you mean "produce"/],
  ];
  for (const [text, line, message] of cases) {
    const cluster = await Cluster.open();
    const error = await cluster.run(text).catch((error) => error);
    assert.ok(error instanceof ScriptError, text);
    assert.equal(error.line, line);
    assert.match(error.message, message);
    assert.doesNotMatch(JSON.stringify([error.message, { ...error }]), /hunter2/);
    assert.equal(cluster.files().size, 0);
  }
});

test("a server takes a paste, but deletes no topic for one", async (context) => {
  const server = await started(context);
  await server.run(`${CASES["a Terraform topic"][0]}\nproduce pay key=k\nexpect topic pay partitions=6 records=1`);
  await assert.rejects(server.run(CASES["a Terraform topic"][0]), /Delete it first/);
  await server.run("expect topic pay records=1");
});

test("damaged pastes and commands are read or refused, and never leak", async () => {
  let seed = 21;
  const below = (bound) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % bound;
  };
  const commands =
    "$ echo 'a:b' | kafka-console-producer.sh --topic t \\\n --property parse.key=true\nkafka-configs --alter --topic t --add-config a=[b]";
  const texts = [...Object.values(CASES).map(([text]) => text), DESCRIBED, commands];
  const cluster = await Cluster.open();
  await cluster.run("cluster brokers=1 controllers=1\nmark start");
  for (let round = 0; round < Number(process.env.LOGARIUM_ROUNDS ?? 400); round++) {
    const text = texts[below(texts.length)];
    const at = below(text.length);
    const damaged =
      text.slice(0, at) + ['"', "'", ":", "=", "{", "*", "\\", "-1", "\t", ""][below(10)] + text.slice(at + below(4));
    const said = await cluster.run(damaged).then(JSON.stringify, (error) => {
      assert.ok(error instanceof ScriptError, `${error.stack}\n${damaged}`);
      return error.message;
    });
    // If the damage is to the secret's own name, nothing says any longer that it is one.
    if (/password[=:] ?hunter2|secret = "hunter2"/i.test(damaged)) assert.doesNotMatch(said, /hunter2/, damaged);
    await cluster.run("rewind start");
  }
});
