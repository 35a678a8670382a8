// Turns a scenario's times into real ones. Steps and settings are divided by the same number, so their order holds.
//
// A scenario of over an hour needs two divisors, since a heartbeat cannot shrink as far as a day must. Its long steps
// and the settings that age a log then have one of their own.
import { duration } from "./parse.mjs";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
/** A run is hurried only if it would take longer than this. */
const COMFORTABLE_MS = 90 * SECOND;
/** Below this, a time is about a round trip or two, and a real network is no faster for being asked to be. */
const LEAST_MS = 100;
const LEAST_LONG_STEP = 5 * MINUTE;
/** The longest of the timeouts that a fault sets off: delivery.timeout.ms. */
const LONGEST_TIMEOUT = 2 * MINUTE;
const DEFAULT_START = "2026-01-01";

/** The settings that say when a log's contents or an id are old, and how often a broker looks. */
const AGES_A_LOG =
  /(retention|segment|roll|compaction\.lag|message\.timestamp|initial\.task|id\.expiration|remove\.expired)\..*ms$/;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The waits that a line is made of: so many `times` of `ms` each. */
function waits({ verb, words, options }) {
  if (verb === "step") return [{ ms: duration(words[0]), times: 1 }];
  if (verb !== "produce" || !options.every) return [];
  const isInBackground = options.wait === "false" || options.count === "forever";
  const bursts = Math.ceil(Number(options.count ?? 1) / Number(options.burst ?? 1));
  return [{ ms: duration(options.every), times: isInBackground ? 0 : bursts - 1 }];
}

const total = (some) => sum(some.map(({ ms, times }) => ms * times));

export class Timescale {
  constructor(cast) {
    const all = cast.lines.flatMap(waits);
    this.hasTwoDivisors = total(all) > HOUR;
    const long = all.filter(({ ms }) => this.isLong(ms));
    const shortMs = total(all) - total(long);
    // A broker's session of 9 s, or a member's of 45 s, must not become so short that a busy machine ends it.
    const most = cast.hasNodeFaults ? 2 : cast.hasClientFaults ? 5 : 20;
    // A throttle is measured in samples of a second, and Kafka has none shorter.
    this.divisor = cast.hasThrottles ? 1 : Math.min(most, Math.max(1, Math.ceil(shortMs / COMFORTABLE_MS)));
    const shortRealMs = shortMs / this.divisor;
    this.logDivisor = this.hasTwoDivisors ? this.chooseLogDivisor(cast, long, shortRealMs) : this.divisor;
    this.realMs = shortRealMs + total(long) / this.logDivisor;
    this.startsAt = Date.parse(cast.start ?? DEFAULT_START);
  }

  chooseLogDivisor(cast, long, shortRealMs) {
    const checks = cast.lines.filter(({ verb }) => verb !== "expect").flatMap(({ checks }) => checks);
    const settings = checks.filter(({ field, value }) => AGES_A_LOG.test(field) && value !== "null");
    const ages = settings.map(({ value }) => duration(value));
    const lengths = long.map(({ ms }) => ms);
    const limits = [
      // No record may grow old during the short steps alone.
      ...ages.filter((ms) => ms > 0).map((ms) => ms / (shortRealMs + 6 * SECOND)),
      // A long step must stand out from the time that commands take.
      ...lengths.map((ms) => ms / (2 * SECOND)),
      // After a fault, the longest step must outlast every timeout, as it does in the scenario.
      cast.hasNodeFaults ? Math.max(...lengths) / (LONGEST_TIMEOUT / this.divisor) : Infinity,
    ];
    return Math.max(this.divisor, Math.floor(Math.min(...limits)));
  }

  isLong(ms) {
    return this.hasTwoDivisors && ms >= LEAST_LONG_STEP;
  }

  /** The time between two records. It has no floor, or many of them would add up to too much. */
  interval(ms) {
    return ms / (this.isLong(ms) ? this.logDivisor : this.divisor);
  }

  step(ms) {
    return atLeastARoundTrip(ms, this.interval(ms));
  }

  timeout(ms) {
    return atLeastARoundTrip(ms, ms / this.divisor);
  }

  setting(name, ms) {
    return AGES_A_LOG.test(name) ? atLeastARoundTrip(ms, ms / this.logDivisor) : this.timeout(ms);
  }

  /** The scenario's calendar starts now. */
  begin() {
    this.beganAt = Date.now();
  }

  /** How far from now `+5m` or `-1h` is. */
  shift(written) {
    return Math.round(duration(written) / this.logDivisor);
  }

  realTimestamp(written) {
    if (/^[+-]/.test(written)) return Date.now() + this.shift(written);
    const timestamp = /^\d+$/.test(written) ? Number(written) : Date.parse(written);
    return Math.round(this.beganAt + (timestamp - this.startsAt) / this.logDivisor);
  }

  scenarioTimestamp(real) {
    return this.startsAt + (real - this.beganAt) * this.logDivisor;
  }

  toString() {
    return `time / ${this.divisor}${this.hasTwoDivisors ? `, a log's age / ${this.logDivisor}` : ""}`;
  }
}

function atLeastARoundTrip(ms, scaled) {
  return Math.round(Math.max(scaled, Math.min(ms, LEAST_MS)));
}
