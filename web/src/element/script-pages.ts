// A script with pauses, page by page. The reader may wander off between pages, and may turn back.
import type { ScriptContents } from "../engine/types.js";
import type { Scene } from "./scene.js";
import { describeSharedView, restoreSharedView } from "./shared-view.js";

interface Page extends Pick<Scene, "caption" | "buttons" | "notice"> {
  hasOwnWork: boolean;
  sharedView: string;
  /** What is left of the script. */
  rest: string;
  contents: ScriptContents;
}

export class ScriptPages {
  /** Those up to the current one. Each is a mark in the engine. */
  #pages: Page[] = [];

  constructor(private readonly scene: Scene) {}

  get number(): number {
    return this.#pages.length;
  }

  get #rest(): string {
    return this.#pages.at(-1)?.rest ?? "";
  }

  get hasNext(): boolean {
    return this.length > this.number;
  }

  /** The last pause of a script may have nothing after it. */
  get length(): number {
    return this.number + (this.#pages.at(-1)?.contents.pages ?? 0);
  }

  /** After a script has run to a pause, or from one to its end. */
  async addPage(rest: string): Promise<void> {
    const { caption, buttons, notice, driver, keeper } = this.scene;
    const { hasOwnWork } = keeper;
    await driver.run(`mark page-${this.number + 1}`);
    const contents = this.scene.workspace.bindings.scriptContents(rest);
    this.#pages.push({
      caption,
      buttons,
      notice,
      hasOwnWork,
      rest,
      contents,
      sharedView: describeSharedView(this.scene),
    });
    keeper.turnToPage(this.number);
  }

  async next(): Promise<void> {
    const script = this.#rest;
    const contents = this.#pages.at(-1)?.contents;
    // What the script expects holds for its own run, not for whatever the reader has made of it.
    const expects = contents?.hasExpectations;
    // On a page of introduction, whatever the reader did has started the default cluster.
    const startsAnother = contents?.startsCluster && this.scene.engine.hasCluster();
    if (expects || startsAnother) await this.#rewind();
    const [{ buttons }, { number }] = [this.scene, this];
    this.scene.buttons = [];
    await this.scene.run(script, { isPage: true, isAuthors: true });
    if (this.number === number) this.scene.buttons = buttons;
    this.scene.redraw();
  }

  /** Forwards only. It stops early at a page that fails. */
  async turnTo(number: number): Promise<void> {
    for (let at = this.number; at < number && at === this.number && this.hasNext; at++) await this.next();
  }

  async back(): Promise<void> {
    this.#pages.pop();
    await this.#rewind();
    const page = this.#pages.at(-1);
    if (!page) return;
    restoreSharedView(this.scene, page.sharedView);
    this.scene.caption = page.caption;
    this.scene.buttons = page.buttons;
    this.scene.notice = page.notice;
  }

  async #rewind(): Promise<void> {
    const { scene } = this;
    const rewind = async () => {
      await scene.travel.leaving(() => scene.driver.run(`rewind page-${this.number}`));
      scene.forgetAnswers();
      scene.keeper.hasOwnWork = this.#pages.at(-1)?.hasOwnWork ?? true;
      scene.keeper.turnToPage(this.number);
    };
    scene.player.pause();
    await scene.busy(rewind);
    scene.autosave.soon(0);
  }
}
