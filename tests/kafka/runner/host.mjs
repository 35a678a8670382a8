// A JVM that runs Kafka's nodes and clients on request. java/Host.java is the other end.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

const KEPT_OUTPUT = 4000;
const running = new Set();
// A host ends by itself when its input closes, but not while it is frozen.
process.on("exit", () => running.forEach((child) => void child.kill("SIGKILL")));

export class Host {
  #nextId = 0;
  #unanswered = new Map();
  #listeners = new Map();
  #output = "";

  constructor(javaOptions) {
    this.child = spawn("java", [...javaOptions, "Host"]);
    running.add(this.child);
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (text) => (this.#output = (this.#output + text).slice(-KEPT_OUTPUT)));
    createInterface({ input: this.child.stdout }).on("line", (line) => this.#receive(line));
    this.ended = once(this.child, "close").then(() => {
      running.delete(this.child);
      for (const { reject } of this.#unanswered.values()) reject(this.#endedError());
    });
  }

  get isRunning() {
    return running.has(this.child);
  }

  #endedError() {
    return new Error(`The JVM has ended with ${this.child.signalCode ?? this.child.exitCode}.\n${this.#output}`);
  }

  #receive(line) {
    // The JVM itself may print a warning, and a kill may cut a line short.
    if (!line.startsWith("{") || !line.endsWith("}")) return;
    const message = JSON.parse(line);
    if (message.event) return this.#listeners.get(message.guest)?.(message);
    const { resolve, reject } = this.#unanswered.get(message.id);
    this.#unanswered.delete(message.id);
    if (message.problem) reject(new Error(message.problem));
    else resolve(message.result);
  }

  ask(verb, request = {}) {
    if (!this.isRunning) return Promise.reject(this.#endedError());
    const id = this.#nextId++;
    this.child.stdin.write(`${JSON.stringify({ ...request, verb, id })}\n`);
    return new Promise((resolve, reject) => this.#unanswered.set(id, { resolve, reject }));
  }

  /** Hears what one client reports. */
  listen(guest, listener) {
    this.#listeners.set(guest, listener);
  }

  signal(name) {
    this.child.kill(name);
  }

  end(signal = "SIGKILL") {
    this.signal(signal);
    return this.ended;
  }
}
