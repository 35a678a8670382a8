// Network faults. Each node advertises a proxy on loopback, which knows a caller by the client id in its requests.
import { once } from "node:events";
import { connect, createServer } from "node:net";

const PRODUCE = 0;
/** A request starts with its size, API key, version, correlation id, and the length of its client id. */
const [API_KEY_AT, CORRELATION_ID_AT, CLIENT_ID_LENGTH_AT, CLIENT_ID_AT] = [4, 8, 12, 14];
const RESPONSE_CORRELATION_ID_AT = 4;
/** What a node calls itself as a replica fetcher, as a Raft client, and towards the controller. */
const NODE_CLIENT_ID = /^(?:broker-(\d+)-fetcher-\d+|raft-client-(\d+)|(\d+))$/;

export class Network {
  #cuts = new Set();
  #isolated = new Set();
  #delays = new Map();
  #losingAResponse = new Set();
  #directions = new Set();
  #servers = [];

  /** `nodeName` turns a node.id into a name such as broker-1. */
  constructor(nodeName) {
    this.nodeName = nodeName;
  }

  async addProxy(node, publicPort, realPort) {
    const server = createServer({ noDelay: true }, (caller) => this.#relay(caller, node, realPort));
    this.#servers.push(server);
    await once(server.listen(publicPort, "127.0.0.1"), "listening");
  }

  #relay(caller, node, port) {
    const callee = connect({ port, host: "127.0.0.1", noDelay: true });
    const [requests, responses] = [new Direction(this, callee), new Direction(this, caller)];
    let doomedRequest;
    onEachMessage(caller, (request) => {
      const name = this.#callerName(request);
      Object.assign(requests, { from: name, to: node });
      Object.assign(responses, { from: node, to: name });
      if (request.readInt16BE(API_KEY_AT) === PRODUCE && this.#losingAResponse.delete(name))
        doomedRequest = request.readInt32BE(CORRELATION_ID_AT);
      requests.send(request);
    });
    onEachMessage(callee, (response) => {
      // Responses come in order, so one cannot go missing unless its connection breaks.
      if (response.readInt32BE(RESPONSE_CORRELATION_ID_AT) === doomedRequest) caller.destroy();
      else responses.send(response);
    });
    for (const [socket, direction] of [
      [caller, requests],
      [callee, responses],
    ]) {
      this.#directions.add(direction);
      socket.on("error", () => {}).on("close", () => direction.send(HANG_UP));
      direction.socket.on("close", () => this.#directions.delete(direction));
    }
  }

  #callerName(request) {
    const clientId = request.toString("utf8", CLIENT_ID_AT, CLIENT_ID_AT + request.readInt16BE(CLIENT_ID_LENGTH_AT));
    const nodeId = NODE_CLIENT_ID.exec(clientId)?.slice(1).find(Boolean);
    return nodeId ? this.nodeName(Number(nodeId)) : clientId;
  }

  isBlocked(from, to) {
    return this.isIsolated(from) || this.isIsolated(to) || this.#cuts.has(`${from} ${to}`);
  }

  isIsolated(name) {
    return this.#isolated.has(name);
  }

  delay(from, to) {
    return (this.#delays.get(from) ?? 0) + (this.#delays.get(to) ?? 0);
  }

  cut(from, to) {
    this.#cuts.add(`${from} ${to}`);
  }

  isolate(name) {
    this.#isolated.add(name);
  }

  slow(name, ms) {
    this.#delays.set(name, ms);
  }

  dropResponse(producer) {
    this.#losingAResponse.add(producer);
  }

  /** A process that dies takes with it what it had not managed to send. */
  forget(name) {
    for (const direction of this.#directions) if (direction.from === name) direction.discardIfBlocked();
  }

  heal() {
    for (const faults of [this.#cuts, this.#isolated, this.#delays]) faults.clear();
    for (const direction of this.#directions) direction.deliver();
  }

  close() {
    for (const server of this.#servers) server.close();
    for (const direction of this.#directions) direction.socket.destroy();
  }
}

const HANG_UP = Symbol("hang up");

/** One way of one connection. Like TCP, it holds messages back and keeps their order, and loses none. */
class Direction {
  #waiting = [];

  constructor(network, socket) {
    Object.assign(this, { network, socket });
  }

  get #isBlocked() {
    return this.network.isBlocked(this.from, this.to);
  }

  send(message) {
    this.#waiting.push({ message, dueAt: Date.now() + this.network.delay(this.from, this.to) });
    this.deliver();
  }

  deliver() {
    clearTimeout(this.timer);
    while (this.#waiting.length > 0 && !this.#isBlocked) {
      const early = this.#waiting[0].dueAt - Date.now();
      if (early > 0) {
        this.timer = setTimeout(() => this.deliver(), early);
        return;
      }
      const { message } = this.#waiting.shift();
      if (message === HANG_UP) this.socket.end();
      else this.socket.write(message);
    }
  }

  discardIfBlocked() {
    if (this.#isBlocked) this.#waiting = this.#waiting.filter(({ message }) => message === HANG_UP);
  }
}

/** Kafka's messages each start with their size. */
function onEachMessage(socket, handle) {
  let buffered = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    buffered = Buffer.concat([buffered, chunk]);
    while (buffered.length >= 4 && buffered.length >= 4 + buffered.readInt32BE(0)) {
      const end = 4 + buffered.readInt32BE(0);
      handle(buffered.subarray(0, end));
      buffered = buffered.subarray(end);
    }
  });
}
