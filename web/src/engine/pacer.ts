// Long work runs on the main thread in short slices, so that the page stays alive.

const SLICE_MS = 10;

export class Pacer {
  #sliceEnd = performance.now() + SLICE_MS;

  get isDue(): boolean {
    return performance.now() >= this.#sliceEnd;
  }

  /** Unlike a timeout, a message is neither delayed nor slowed in a background tab. */
  async rest(): Promise<void> {
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    port1.close();
    this.#sliceEnd = performance.now() + SLICE_MS;
  }
}
