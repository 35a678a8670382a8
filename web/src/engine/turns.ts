/** Runs pieces of work one after another, however each ends. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  /** Resolves when all that has been handed over so far has ended. */
  get idle(): Promise<unknown> {
    return this.#last;
  }

  take<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }
}
