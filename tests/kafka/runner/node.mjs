// One real broker or controller: its process and its folder.
import { randomUUID } from "node:crypto";
import { closeSync, existsSync, openSync, readFileSync, rmSync, truncateSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";

const CLUSTER_ID = "bG9nYXJpdW0tb3JhY2xlIQ";
export const CONTROLLER_BASE = 1000;

export function nodeName(id) {
  return id > CONTROLLER_BASE ? `controller-${id - CONTROLLER_BASE}` : `broker-${id}`;
}

export class Node {
  /** `up`, `frozen` or `down`. */
  #state = "down";

  /** Others reach it at `publicPort`, which is a proxy's if it differs from `port`. */
  constructor({ id, port, publicPort, clusterFolder, jvm, ownsProcess }) {
    Object.assign(this, { id, port, publicPort, jvm, ownsProcess });
    this.name = nodeName(id);
    this.isBroker = id < CONTROLLER_BASE;
    this.folder = join(clusterFolder, this.name);
    this.file = `${this.folder}.properties`;
  }

  get address() {
    return `127.0.0.1:${this.publicPort}`;
  }

  get state() {
    return this.host?.isRunning ? this.#state : "down";
  }

  configure(settings) {
    const listener = this.isBroker ? "PLAINTEXT" : "CONTROLLER";
    const properties = {
      "process.roles": this.isBroker ? "broker" : "controller",
      "node.id": this.id,
      listeners: `${listener}://127.0.0.1:${this.port}`,
      "advertised.listeners": `${listener}://${this.address}`,
      "controller.listener.names": "CONTROLLER",
      "log.dirs": this.folder,
      ...settings,
    };
    const lines = Object.entries(properties).map((pair) => pair.join("="));
    writeFileSync(this.file, lines.join("\n"));
  }

  ask(verb, request) {
    return this.host.ask(verb, { ...request, guest: this.guest });
  }

  async start() {
    if (this.state !== "down") return;
    this.host = this.ownsProcess ? this.jvm.newHost() : this.jvm.shared;
    this.guest = randomUUID();
    const format = !existsSync(this.folder);
    await this.ask("add-node", { file: this.file, format, clusterId: CLUSTER_ID, ownsProcess: this.ownsProcess });
    this.#state = "up";
  }

  stop() {
    return this.#end("SIGTERM");
  }

  kill() {
    return this.#end("SIGKILL");
  }

  async #end(signal) {
    this.#state = "down";
    await this.host?.end(signal);
  }

  freeze() {
    this.host.signal("SIGSTOP");
    this.#state = "frozen";
  }

  thaw() {
    this.host.signal("SIGCONT");
    this.#state = "up";
  }

  async wipe() {
    await this.kill();
    rmSync(this.folder, { recursive: true });
  }

  /** Without a new byte, it inverts the old one. */
  corrupt(file, at, byte) {
    const path = join(this.folder, file);
    const handle = openSync(path, "r+");
    writeSync(handle, Buffer.of(byte ?? ~readFileSync(path)[at]), 0, 1, at);
    closeSync(handle);
  }

  truncate(file, size) {
    truncateSync(join(this.folder, file), size);
  }

  async close() {
    if (this.ownsProcess) await this.kill();
    else if (this.state === "up") await this.ask("close");
  }
}
