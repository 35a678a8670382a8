// One client's socket: bytes in, whole frames out, one at a time.
import type { Socket } from "node:net";

/** Once a whole frame waits, no more than this is read ahead. */
const READ_AHEAD_BYTES = 4 << 20;

export class Connection {
  /** A request of this connection is with the engine. */
  isWaiting = false;
  #chunks: Buffer[] = [];
  #size = 0;
  #hasEnded = false;

  constructor(
    readonly socket: Socket,
    private readonly maxFrameBytes: number,
    onChange: () => void,
  ) {
    socket.on("data", (chunk: Buffer) => {
      this.#chunks.push(chunk);
      this.#size += chunk.length;
      if (this.#size > READ_AHEAD_BYTES && this.#hasFrame) socket.pause();
      onChange();
    });
    socket.on("end", () => {
      this.#hasEnded = true;
      onChange();
    });
    socket.on("drain", onChange).on("error", () => {});
  }

  /** The memory that it holds, in both directions. */
  get heldBytes(): number {
    return this.socket.destroyed ? 0 : this.#size + this.socket.writableLength;
  }

  get #frameSize(): number | undefined {
    if (this.#size < 4) return undefined;
    if ((this.#chunks[0]?.length ?? 0) < 4) this.#chunks = [Buffer.concat(this.#chunks)];
    return this.#chunks[0]?.readUInt32BE();
  }

  get #hasFrame(): boolean {
    return this.#size >= 4 + (this.#frameSize ?? 0);
  }

  /** The next request, if it is its turn. A client that does not read its answers gets no turn. */
  takeFrame(): Buffer | undefined {
    const [size = 0, { socket }] = [this.#frameSize, this];
    if (size > this.maxFrameBytes) socket.destroy();
    if (this.isWaiting || socket.destroyed || socket.writableNeedDrain || !this.#hasFrame) return undefined;
    let [count, gathered] = [0, 0];
    while (gathered < 4 + size) gathered += this.#chunks[count++]?.length ?? 0;
    const parts = this.#chunks.splice(0, count);
    const last = parts.at(-1) ?? Buffer.alloc(0);
    if (gathered > 4 + size) this.#chunks.unshift(last.subarray(4 + size - gathered));
    this.#size -= 4 + size;
    this.isWaiting = true;
    socket.resume();
    return (count === 1 ? last : Buffer.concat(parts, 4 + size)).subarray(4, 4 + size);
  }

  /** A client that has sent its last request still gets the answers. */
  endIfDone(): void {
    if (this.#hasEnded && !this.isWaiting && !this.#hasFrame) this.socket.end();
  }
}
