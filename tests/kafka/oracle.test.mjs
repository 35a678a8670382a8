// Apache Kafka is the judge. Each trial is run on it and on Logarium, and must come out the same.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Kafka, Logarium } from "./clusters.mjs";
import { ADMIN, prepareAdmin } from "./oracle/admin.mjs";
import { ANSWERS, prepareAnswers } from "./oracle/answers.mjs";
import { FAULTS } from "./oracle/faults.mjs";
import { FILES } from "./oracle/files.mjs";
import { GROUPS } from "./oracle/groups.mjs";
import { readsKafkasFiles, servesOurPartition } from "./oracle/handover.mjs";
import { STATE_LOG } from "./oracle/state-log.mjs";
import { TRANSACTIONS, TRANSACTIONS_UNDER_FAULTS } from "./oracle/transactions.mjs";

const [kafka, logarium] = [new Kafka(), new Logarium()];
before(async () => {
  await Promise.all([kafka.open(), logarium.open()]);
  await Promise.all([kafka, logarium].map(prepareAnswers));
  await Promise.all([kafka, logarium].map(prepareAdmin));
});
after(() => Promise.all([kafka.close(), logarium.close()]));

/** `expected` keeps a trial honest: two that fail in the same way are not a pass. */
function trial(name, [expected, run], options = {}) {
  test(name, options, async () => {
    const [theirs, ours] = await Promise.all([run(kafka), run(logarium)]);
    assert.deepEqual(ours, theirs);
    if (typeof expected === "function") assert.ok(expected(theirs));
    else assert.deepEqual(theirs, expected);
  });
}

for (const [name, each] of Object.entries(FILES)) trial(`same files: ${name}`, each);
for (const [name, each] of Object.entries(ANSWERS)) trial(`same answer: ${name}`, each);
for (const [name, each] of Object.entries(ADMIN)) trial(`same answer: ${name}`, each);
for (const [name, each] of Object.entries(GROUPS)) trial(`same outcome: ${name}`, each);
for (const [name, each] of Object.entries(TRANSACTIONS)) trial(`same answers and files: ${name}`, each);
trial("same records in __transaction_state", STATE_LOG);
test("dump reads Kafka's compressed, transactional and preallocated files", () => readsKafkasFiles(kafka));
test("the way out: Kafka serves a partition that Logarium exported", () => servesOurPartition(kafka));
const skip = !process.env.LOGARIUM_FULL && "restarts brokers: npm run test:kafka -- --full";
for (const [name, each] of Object.entries(FAULTS)) trial(`same outcome: ${name}`, each, { skip });
for (const [name, each] of Object.entries(TRANSACTIONS_UNDER_FAULTS)) trial(`same answers: ${name}`, each, { skip });
