// The time that tabs get. Their questions are answered on the clients' thread, so all tabs together get a small share.

/** An answer costs several times what is measured here, in sending it and in collecting its garbage. */
const SHARE_UNDER_LOAD = 0.01;
const SHARE_AT_REST = 0.4;
/** With fewer requests than this in a second, no client would notice. */
const RESTING_REQUESTS = 200;
const WINDOW_SECONDS = 0.2;
/** So much can be saved up, which lets the few questions of one drawing through together. */
const MOST_SAVED_MS = 5;

export class SpareTime {
  readonly #jobs: (() => void)[] = [];
  #savedMs = MOST_SAVED_MS;
  #savedAt = performance.now();
  #load = { at: performance.now(), requests: 0, share: SHARE_AT_REST };
  #isScheduled = false;

  constructor(private readonly requestCount: () => number) {}

  /** Jobs run in the order in which they came. */
  take(job: () => void): void {
    this.#jobs.push(job);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#isScheduled || this.#jobs.length === 0) return;
    this.#isScheduled = true;
    const [now, share] = [performance.now(), this.#share()];
    this.#savedMs = Math.min(MOST_SAVED_MS, this.#savedMs + share * (now - this.#savedAt));
    this.#savedAt = now;
    if (this.#savedMs >= 0) setImmediate(() => this.#runNext());
    else setTimeout(() => this.#runNext(), -this.#savedMs / share).unref();
  }

  #runNext(): void {
    const started = performance.now();
    this.#jobs.shift()?.();
    this.#savedMs -= performance.now() - started;
    this.#isScheduled = false;
    this.#schedule();
  }

  #share(): number {
    const [at, requests] = [performance.now(), this.requestCount()];
    const seconds = (at - this.#load.at) / 1000;
    const isAtRest = requests - this.#load.requests < RESTING_REQUESTS * Math.max(seconds, WINDOW_SECONDS);
    // A burst counts at once, and rest only after a whole window of it.
    if (!isAtRest || seconds > WINDOW_SECONDS) {
      this.#load = { at, requests, share: isAtRest ? SHARE_AT_REST : SHARE_UNDER_LOAD };
    }
    return this.#load.share;
  }
}
