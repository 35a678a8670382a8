// Makes a transaction hang, on Kafka or on Logarium.
import { ask, askAbout, batch, until } from "../node/wire.mjs";

const TRANSACTIONAL = 0x10;
/** `kafka-transactions find-hanging` looks only at producers that have been silent for 15 minutes. */
const SILENT_MS = 3_600_000;

/**
 * A producer writes to a partition without telling its coordinator, which broker 1 takes only with
 * transaction.partition.verification.enable=false. Gives the producer's id.
 */
export async function leaveHanging(brokers, topic) {
  const transaction = "careless";
  const { id, epoch } = await until(async () => {
    const coordinator = await ask(brokers[0], "FindCoordinator", { key: transaction, type: 1 });
    const answer = !coordinator.error && (await ask(brokers[coordinator.id - 1], "InitProducerId", { transaction }));
    return answer.error === 0 && answer;
  });
  const stamp = { time: Date.now() - SILENT_MS, id, epoch, sequence: 0, attributes: TRANSACTIONAL };
  const records = batch([["key", "hanging"]], stamp);
  // The setting may take a moment to reach the broker.
  await until(async () => (await askAbout(brokers[0], "Produce", topic, { records }, { transaction })).error === 0);
  return id;
}
