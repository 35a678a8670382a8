// The subject `ledger`: what the clients reported, set against what the leaders' logs hold.

/** A header of our own would change the log's bytes, so a record is known by what it has anyway. */
const identity = ({ key, value, timestamp }) => `${key} ${value} ${timestamp}`;

const NOTHING = { acked: 0, lost: 0, duplicated: 0, reordered: 0, redelivered: 0, skipped: 0, aborted: 0 };

export class Ledger {
  #accounts = new Map();
  /** What the partitions of deleted topics came to. */
  #closed = [];

  /** `sentTo` lists every record that a producer has sent to a topic. */
  constructor(cluster, sentTo) {
    Object.assign(this, { cluster, sentTo });
  }

  #account(partition) {
    if (!this.#accounts.has(partition)) this.#accounts.set(partition, new Account());
    return this.#accounts.get(partition);
  }

  onAnswered(record) {
    // Under acks=0 nothing is acknowledged, and there is no offset.
    if (record.offset >= 0) this.#account(`${record.topic}-${record.partition}`).acked.push(record);
  }

  onProcessed(reader, record) {
    this.#account(record.partition).reader(reader).onProcessed(record);
  }

  onPositioned(reader, partition, offset) {
    this.#account(partition).reader(reader).reach(offset);
  }

  async #totalsOf(partition) {
    const sent = this.sentTo(partition.replace(/-\d+$/, ""));
    const account = this.#account(partition);
    // A record that is acknowledged while the log is being read would seem lost.
    const acked = [...account.acked];
    return account.totals(acked, sent, (await this.cluster.log(partition)) ?? { start: 0, records: [] });
  }

  /** To be called before a topic is deleted, which loses nothing. */
  async closeAccounts(topic) {
    for (const partition of await this.cluster.partitionsOf(topic)) {
      this.#closed.push(await this.#totalsOf(partition));
      this.#accounts.delete(partition);
    }
  }

  async totals() {
    const open = await Promise.all([...this.#accounts.keys()].map((partition) => this.#totalsOf(partition)));
    const totals = { ...NOTHING };
    const all = [...this.#closed, ...open];
    for (const each of all) for (const field in totals) totals[field] += each[field];
    // A processor may write the two results of one input to different partitions.
    const sources = all.flatMap((each) => each.sources);
    return { ...totals, reprocessed: sources.length - new Set(sources).size };
  }
}

/** Of one partition. */
class Account {
  acked = [];
  #readers = new Map();

  reader(name) {
    if (!this.#readers.has(name)) this.#readers.set(name, new Reader());
    return this.#readers.get(name);
  }

  totals(acked, sent, log) {
    const { stored, duplicated, reordered } = match(sent, log.records);
    const wasDeleted = (record) => record.offset < log.start || wasCompactedAway(record, acked, log);
    const isLost = (record) => !stored.has(record) && !wasDeleted(record);

    const present = new Set(log.records.map(({ offset }) => offset));
    const hidden = new Set(
      log.records.filter(({ control, aborted }) => control || aborted).map(({ offset }) => offset),
    );
    const isGap = (offset) => hidden.has(offset) || (log.isCompacted && offset >= log.start && !present.has(offset));
    const totals = { ...NOTHING, acked: acked.length, lost: acked.filter(isLost).length, duplicated, reordered };
    totals.aborted = log.records.filter(({ aborted }) => aborted).length;
    const visible = [...stored].filter(([, { aborted, isOpen }]) => !aborted && !isOpen);
    totals.sources = visible.map(([{ source }]) => source).filter(Boolean);
    for (const reader of this.#readers.values()) {
      totals.redelivered += reader.redelivered;
      totals.skipped += reader.passedOver().filter((offset) => !isGap(offset)).length;
    }
    return totals;
  }
}

/** Where the cleaner has been, it may have taken a tombstone, or a record whose key came again. */
function wasCompactedAway({ key, value, offset }, acked, log) {
  if (!log.isCompacted || offset >= log.firstDirty) return false;
  return value === null || acked.some((later) => later.key === key && later.offset > offset);
}

/** Finds the record that was sent behind each that is stored. One that is found twice is a duplicate. */
function match(sent, records) {
  const candidates = new Map();
  for (const record of sent) candidates.set(identity(record), [...(candidates.get(identity(record)) ?? []), record]);
  /** From the record that was sent to the one in the log. */
  const stored = new Map();
  const latestOfProducer = new Map();
  let [duplicated, reordered] = [0, 0];
  for (const record of records) {
    const alike = candidates.get(identity(record)) ?? [];
    const unmatched = alike.filter((candidate) => !stored.has(candidate));
    const original = unmatched.find(({ offset }) => offset === record.offset) ?? unmatched[0];
    if (!original) {
      if (alike.length > 0) duplicated++;
      continue;
    }
    stored.set(original, record);
    if (latestOfProducer.get(original.producer) > original.number) reordered++;
    else latestOfProducer.set(original.producer, original.number);
  }
  return { stored, duplicated, reordered };
}

/** A group's progress through one partition. */
class Reader {
  redelivered = 0;
  #processed = new Map();
  #first;
  #furthest = 0;

  reach(offset) {
    this.#first ??= offset;
    this.#furthest = Math.max(this.#furthest, offset);
  }

  onProcessed(record) {
    // After an unclean election another record may take an offset, and reading that is no repeat.
    if (this.#processed.get(record.offset) === identity(record)) this.redelivered++;
    this.#processed.set(record.offset, identity(record));
    this.reach(record.offset);
  }

  /** The offsets between its first position and its furthest that it never processed. */
  passedOver() {
    const span = Array.from({ length: this.#furthest - this.#first }, (_, index) => this.#first + index);
    return span.filter((offset) => !this.#processed.has(offset));
  }
}
