// A scenario's processor: a consumer that writes a record for each that it reads. java/ProcessorOutput.java does that.
import { Consumer } from "./clients.mjs";
import { producerSettings } from "./settings.mjs";

export class Processor extends Consumer {
  /** All that it has sent, as a producer has them. Each has its `source` too. */
  records = [];

  constructor(run, name, { from, to, guarantee, ...options }) {
    const isExactlyOnce = guarantee === "exactly-once";
    super(run, name, {
      topic: from,
      "auto.offset.reset": "earliest",
      "enable.auto.commit": "false",
      "isolation.level": isExactlyOnce ? "read_committed" : "read_uncommitted",
      ...options,
    });
    this.to = to;
    this.transactionalId = isExactlyOnce ? name : undefined;
  }

  /** Each of its two clients ignores the other's settings. */
  start() {
    const settings = { ...producerSettings(this.options, this.run.timescale), ...this.identity };
    if (this.transactionalId) settings["transactional.id"] = this.transactionalId;
    return super.start({ topic: this.to, settings, nextNumber: this.records.length });
  }

  hear(report) {
    const { event, guest, number, source, ...fields } = report;
    if (event === "sent") {
      this.records[number] = {
        ...fields,
        number,
        topic: this.to,
        producer: this.name,
        source: `${this.reader} ${source}`,
      };
    } else if (event === "answered") {
      this.run.ledger.onAnswered(Object.assign(this.records[number], fields));
    } else {
      super.hear(report);
    }
  }
}
