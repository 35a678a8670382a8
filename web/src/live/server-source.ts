// A server's cluster and its files, as the page's views ask for them.
import type { ClusterSource } from "../engine/cluster-source.js";
import type { AnyInspector, InspectedFiles } from "../inspector/inspected-files.js";
import { InspectorBusy, type ServerLink } from "./server-link.js";

/** A log that is being written would otherwise be checked anew for every drawing. */
const FOLLOW_EVERY_MS = 1000;

/** An object whose every method makes a call under its own name. */
function forwarding<T extends object>(call: (name: keyof T, given: unknown[]) => Promise<unknown>): T {
  return new Proxy({} as T, {
    get:
      (_, name) =>
      (...given: unknown[]) =>
        call(name as keyof T, given),
  });
}

export function serverSource(link: ServerLink): ClusterSource {
  return forwarding<ClusterSource>((name, given) => link.call("ask", name, ...given));
}

export class ServerFiles implements InspectedFiles {
  readonly #inspector = forwarding<AnyInspector>((name, given) => this.link.call("inspect", name, ...given));
  #paths: string[] = [];
  #hasChanged = false;
  #followedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly link: ServerLink,
    private readonly node: string,
  ) {}

  paths(): string[] {
    return this.#paths;
  }

  /** The answer comes later, so a change is told at the next call. */
  follow = (folder: string): boolean => {
    const hasChanged = this.#hasChanged;
    this.#hasChanged = false;
    if (!hasChanged && performance.now() - this.#followedAt > FOLLOW_EVERY_MS) {
      this.#followedAt = performance.now();
      // The page itself says when the server has gone.
      this.#takeFiles(folder).catch(() => {});
    }
    return hasChanged;
  };

  async #takeFiles(folder: string): Promise<void> {
    const { hasChanged, paths } = await this.link.call("follow", this.node, folder);
    this.#hasChanged ||= hasChanged;
    this.#paths = paths;
  }

  async ask<T>(question: (inspector: AnyInspector) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    while (true) {
      signal?.throwIfAborted();
      try {
        const answer = await question(this.#inspector);
        // A later question may have taken this one's place meanwhile.
        signal?.throwIfAborted();
        return answer;
      } catch (error) {
        if (!(error instanceof InspectorBusy)) throw error;
      }
    }
  }
}
