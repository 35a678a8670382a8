// One client's socket: bytes in, whole frames out, one at a time.
import type { Socket } from "node:net";

/** Once a whole frame waits, no more than this is read ahead. */
const READ_AHEAD_BYTES = 4 << 20;
/** A client that has more than this to read gets no further answer. */
const MAX_UNREAD_BYTES = 64 << 10;
/** A reply that has been unread for this long should not keep other clients waiting. */
const STALLED_AFTER_MS = 2000;
/** Kafka's `connections.max.idle.ms`. Here it applies only to a client that leaves a reply unread. */
const MAX_IDLE_MS = 600_000;

export class Connection {
  /** A request of this connection is with the engine. */
  isWaiting = false;
  #chunks: Buffer[] = [];
  #size = 0;
  #hasEnded = false;
  /** Of the request that is with the engine. */
  #waitingBytes = 0;
  #unreadBytes = 0;
  #repliedAt = 0;

  constructor(
    readonly socket: Socket,
    mayReadAhead: () => boolean,
    private readonly onChange: () => void,
  ) {
    socket.on("data", (chunk: Buffer) => {
      this.#chunks.push(chunk);
      this.#size += chunk.length;
      if ((this.#size > READ_AHEAD_BYTES || !mayReadAhead()) && this.#hasFrame) socket.pause();
      onChange();
    });
    socket.on("end", () => {
      this.#hasEnded = true;
      onChange();
    });
    socket.on("error", () => {});
    socket.setTimeout(MAX_IDLE_MS, () => this.#unreadBytes > 0 && socket.destroy());
  }

  /** What has been read from the socket, and not yet handed to the engine. */
  get bufferedBytes(): number {
    return this.#size;
  }

  get requestBytes(): number {
    return this.#size + (this.isWaiting ? this.#waitingBytes : 0);
  }

  /** Replies that the operating system has not taken yet. */
  get unreadBytes(): number {
    return this.#unreadBytes;
  }

  stalledBytes(now: number): number {
    return now - this.#repliedAt > STALLED_AFTER_MS ? this.#unreadBytes : 0;
  }

  /** Takes a reply, and gives the function that sends it. */
  holdReply(frame: Uint8Array): () => void {
    const { length } = frame;
    this.isWaiting = false;
    this.#unreadBytes += length;
    this.#repliedAt = performance.now();
    const onWritten = () => {
      const wasHoldingUp = this.#unreadBytes > MAX_UNREAD_BYTES;
      this.#unreadBytes -= length;
      if (wasHoldingUp) this.onChange();
    };
    return () => length > 0 && this.socket.write(frame, onWritten);
  }

  /** What the next frame claims to have. */
  get frameSize(): number | undefined {
    if (this.#size < 4) return undefined;
    if ((this.#chunks[0]?.length ?? 0) < 4) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0]?.readUInt32BE();
  }

  get #hasFrame(): boolean {
    return this.#size >= 4 + (this.frameSize ?? 0);
  }

  /** The next request, if it is its turn. A client that does not read its answers gets no turn. */
  takeFrame(): Buffer | undefined {
    const [size = 0, { socket }] = [this.frameSize, this];
    if (this.isWaiting || socket.destroyed || this.#unreadBytes > MAX_UNREAD_BYTES || !this.#hasFrame) return undefined;
    let [count, gathered] = [0, 0];
    while (gathered < 4 + size) gathered += this.#chunks[count++]?.length ?? 0;
    const parts = this.#chunks.splice(0, count);
    const last = parts.at(-1) ?? Buffer.alloc(0);
    if (gathered > 4 + size) this.#chunks.unshift(last.subarray(4 + size - gathered));
    this.#size -= 4 + size;
    this.isWaiting = true;
    this.#waitingBytes = size;
    socket.resume();
    return (count === 1 ? last : Buffer.concat(parts, 4 + size)).subarray(4, 4 + size);
  }

  /** A client that has sent its last request still gets the answers. */
  endIfDone(): void {
    if (this.#hasEnded && !this.isWaiting && !this.#hasFrame) this.socket.end();
  }
}
