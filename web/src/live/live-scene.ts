// A cluster on a server. Its time is real, so it has no pause, no past and no other future.
import { ClusterScene } from "../element/cluster-scene.js";
import { directionsOf } from "../element/lesson/directions.js";
import { revealWhatWasMade } from "../element/reveal.js";
import { actions } from "../element/ui-state.js";
import type { ClusterSource } from "../engine/cluster-source.js";
import { isError, messageOf } from "../engine/errors.js";
import type { Spot } from "../engine/types.js";
import type { InspectedFiles } from "../inspector/inspected-files.js";
import type { Ran } from "./protocol.js";
import { ServerLink } from "./server-link.js";
import { ServerFiles, serverSource } from "./server-source.js";

export class LiveScene extends ClusterScene {
  readonly local = undefined;
  readonly isPlaying = true;
  readonly link = new ServerLink(() => this.#onLinkChange());
  readonly source: ClusterSource = serverSource(this.link);
  #scripts = 0;

  constructor(readonly redraw: () => void) {
    super();
  }

  /** The server that comes back may have another cluster. */
  #onLinkChange(): void {
    if (this.link.greeting) {
      this.runNumber++;
      this.inspection?.cancel();
      this.inspection = undefined;
      this.fetched = undefined;
      this.notice = undefined;
      this.dispatch(actions.markSent(undefined), actions.showRefusal(undefined));
    }
    this.redraw();
  }

  async run(script: string): Promise<boolean> {
    if (!this.running) {
      this.running = new AbortController();
      this.running.signal.onabort = () => this.link.call("cancel").catch(() => {});
    }
    this.#scripts++;
    this.doing = /\n|^[^ ]*=|kafka-/.test(script) ? undefined : script;
    this.redraw();
    try {
      return this.#show(script, await this.link.call("run", script));
    } catch (error) {
      this.note({ command: this.doing ?? "", text: messageOf(error), isError: true });
      return false;
    } finally {
      if (--this.#scripts === 0) this.running = this.doing = undefined;
      this.redraw();
    }
  }

  /** Returns whether it all went well. */
  #show(script: string, { results, failure }: Ran): boolean {
    for (const { outcome, contents } of results) {
      const { command, text } = outcome;
      if (outcome.kind === "view") this.dispatch(...(directionsOf(outcome) ?? []));
      else this.noteOutcome(outcome);
      if (outcome.kind !== "answer" || !contents) continue;
      if (contents.readsRecords) this.fetched = { command, text, answer: outcome };
      revealWhatWasMade(this, contents, outcome);
    }
    if (failure?.text) {
      const command = failure.shownLine ?? script.split(/\r\n?|\n/)[failure.line - 1]?.trim() ?? "";
      this.note({ command, text: failure.text, isError: true });
    }
    return !failure && !results.some(({ outcome }) => isError(outcome));
  }

  fail(error: unknown): void {
    this.note({ command: "", text: messageOf(error), isError: true });
  }

  /** The record may be newer than the files that the server's inspector has, so that takes them anew. */
  override inspect(node: string, path: string, place?: number | Spot): Promise<void> {
    this.inspection?.cancel();
    this.inspection = undefined;
    return super.inspect(node, path, place);
  }

  protected filesOf(node: string): InspectedFiles {
    return new ServerFiles(this.link, node);
  }

  async copyFiles(prefix: string): Promise<Map<string, Uint8Array<ArrayBuffer>>> {
    return new Map(await this.link.call("copyFiles", prefix));
  }
}
