// Asks the inspector questions, and fetches the bytes that it needs in order to answer.

import type { Inspector } from "../../engine/logarium.js";
import { Pacer } from "../engine/pacer.js";
import type { Wait } from "../engine/types.js";
import type { InspectedFiles } from "./inspected-files.js";

export const MAX_FILES = 50_000;
/** Telling of progress redraws the page. In every frame, that would take as long as the work itself. */
const PROGRESS_INTERVAL_MS = 200;

export interface FileSource {
  size: number;
  read(from: number, length: number): Promise<Uint8Array<ArrayBuffer>>;
  /** From this position on the file is known to be zeros, which then need not be read. */
  zerosFrom?(): Promise<number>;
  /** It is there, but cannot be read. The verdict says so. */
  whyUnread?: string;
}

export type FileSources = Map<string, FileSource>;

export function fromBlob(blob: Blob): FileSource {
  return {
    size: blob.size,
    read: async (from, length) => new Uint8Array(await blob.slice(from, from + length).arrayBuffer()),
  };
}

export function fromBytes(bytes: ArrayBuffer): FileSource {
  return { size: bytes.byteLength, read: async (from, length) => new Uint8Array(bytes.slice(from, from + length)) };
}

export function unread(whyUnread: string): FileSource {
  return { ...fromBlob(new Blob()), whyUnread };
}

export async function isZip(file: FileSource): Promise<boolean> {
  return ["80,75,3,4", "80,75,5,6"].includes(String(await file.read(0, 4)));
}

/** Whether it is the file that makes its folder a workspace. */
export function isManifest(path: string): boolean {
  return /(^|\/)logarium\.json$/.test(path);
}

/** What macOS and Windows leave in folders and zips. */
export function isClutter(path: string): boolean {
  return /(^|\/)(__MACOSX\/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)/i.test(path);
}

export class Files implements InspectedFiles {
  /** Called now and then during long work. */
  onProgress: () => void = () => {};
  readonly #pacer = new Pacer();
  #progressToldAt = Number.NEGATIVE_INFINITY;

  constructor(
    readonly inspector: Inspector,
    readonly sources: FileSources = new Map(),
  ) {
    for (const [path, { size, whyUnread }] of sources) inspector.add(path, size, whyUnread);
  }

  free(): void {
    this.inspector.free();
  }

  paths(): string[] {
    return this.inspector.paths();
  }

  async ask<T>(question: (inspector: Inspector) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    while (true) {
      if (this.#pacer.isDue) {
        this.#tellOfProgress();
        await this.#pacer.rest();
      }
      signal?.throwIfAborted();
      try {
        return question(this.inspector);
      } catch (thrown) {
        if (thrown instanceof Error) throw thrown;
        await this.#satisfy(thrown as Wait);
      }
    }
  }

  #tellOfProgress(): void {
    if (performance.now() - this.#progressToldAt < PROGRESS_INTERVAL_MS) return;
    this.#progressToldAt = performance.now();
    this.onProgress();
  }

  async #satisfy(wait: Wait): Promise<void> {
    if (wait.wait === "busy") return;
    const source = this.sources.get(wait.path);
    const bytes = await source?.read(wait.from, wait.length);
    if (bytes?.length !== wait.length)
      throw new Error(`${wait.path} has changed since it was opened. Open a copy of it.`);
    this.inspector.supply(wait.path, wait.from, bytes, await source?.zerosFrom?.());
  }

  /** Asks for one slice of a file after another. */
  async *slices(
    question: (inspector: Inspector, position: number) => [Uint8Array, number | null],
  ): AsyncGenerator<Uint8Array> {
    for (let position: number | null = 0; position !== null; ) {
      const from: number = position;
      const [bytes, next]: [Uint8Array, number | null] = await this.ask((inspector) => question(inspector, from));
      yield bytes;
      position = next;
    }
  }
}
