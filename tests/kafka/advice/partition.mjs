// A real broker's partition: filling it, damaging its files, and asking the inspector and the broker about it.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { logarium } from "../../node/helpers.mjs";
import { askAbout, batch } from "../../node/wire.mjs";

export const START_TIME = Date.now() - 3_600_000;
export const SMALL_SEGMENTS = { "internal.segment.bytes": 1000, "index.interval.bytes": 150 };

export function verdictOn(path) {
  const verdict = JSON.parse(logarium(["dump", path, "--verify", "--json"]).stdout);
  return { ...verdict, text: [...verdict.findings.flatMap(({ lines }) => lines), ...verdict.notes].join("\n") };
}

export class Partition {
  constructor(broker, topic) {
    Object.assign(this, { broker, topic, folder: join(broker.logDir, `${topic}-0`) });
  }

  /**
   * Three segments, at offsets 0, 10 and 20. Each batch is one record and 100 bytes, and a second later than the one
   * before. Every second batch has an index entry.
   */
  static async filled(broker, topic, replicas) {
    await broker.create(topic, SMALL_SEGMENTS, replicas);
    for (let offset = 0; offset < 30; offset++) {
      const records = batch([["k", "v".repeat(31)]], { time: START_TIME + 1000 * offset });
      assert.equal((await askAbout(broker.address, "Produce", topic, { records })).offset, offset);
    }
    return new Partition(broker, topic);
  }

  file(baseOffset, extension) {
    return join(this.folder, `${String(baseOffset).padStart(20, "0")}.${extension}`);
  }

  files(extension) {
    const names = readdirSync(this.folder).filter((name) => name.endsWith(`.${extension}`));
    return names.map((name) => join(this.folder, name));
  }

  /** `change` alters the bytes in place, or returns new ones. */
  edit(path, change) {
    const bytes = readFileSync(path);
    const changed = change(bytes);
    writeFileSync(path, Buffer.isBuffer(changed) ? changed : bytes);
  }

  get segmentSizes() {
    return this.files("log").map((path) => statSync(path).size);
  }

  get verdict() {
    return verdictOn(this.folder);
  }

  /** Deletes the files that the verdict says to delete. The broker is stopped. */
  followAdvice() {
    const paths = [...this.verdict.text.matchAll(/To repair it: stop the broker, delete (\S+), and start/g)];
    assert.ok(paths.length > 0, this.topic);
    for (const [, path] of paths) rmSync(join(this.broker.logDir, path), { force: true });
  }

  async #ask(api, request) {
    await this.broker.leads(this.topic);
    return askAbout(this.broker.address, api, this.topic, request);
  }

  /** The offset that a fetch's answer starts with, if it has records. */
  async fetchArrivesAt(offset) {
    const { records } = await this.#ask("Fetch", { offset });
    return records.length > 0 ? Number(records.readBigInt64BE()) : undefined;
  }

  async offsetAtSecond(second) {
    return (await this.#ask("ListOffsets", { time: START_TIME + 1000 * second })).offset;
  }

  async startOffset() {
    return (await this.#ask("ListOffsets", { time: -2 })).offset;
  }

  async endOffset() {
    return (await this.#ask("ListOffsets", { time: -1 })).offset;
  }
}
