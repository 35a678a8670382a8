// A script with pauses or controls, page by page. The reader may wander off between pages, may turn back, and may
// change a control, which runs the script again.
import type { ScriptContents } from "../../engine/types.js";
import type { Scene } from "../scene.js";
import { describeSharedView, restoreSharedView } from "../shared-view.js";
import { actions } from "../ui-state.js";
import type { Play } from "./playback.js";
import { writeProgress } from "./progress.js";
import type { Story } from "./story.js";

/** All that it takes to show a page again as it was. */
interface Page extends Pick<Scene, "story" | "ui" | "notice" | "fetched" | "lastAnswer"> {
  plays: Play[];
  hasOwnWork: boolean;
  sharedView: string;
  /** What is left of the script. */
  rest: string;
  contents: ScriptContents;
}

export interface Prediction {
  question: NonNullable<Story["question"]>;
  answer: string;
}

export class ScriptPages {
  /** The whole script, from a blank cluster on, with the author's values. */
  source = "";
  /** Whether the cluster is what `source` has made of it, but for time that has merely passed. */
  isFollowed = false;
  /** Of the controls that the reader has changed. */
  readonly values = new Map<string, string>();
  /** Those up to the current one. Each is a mark in the engine. */
  #pages: Page[] = [];
  /** By the number of the page that asked. */
  readonly #predictions = new Map<number, Prediction>();
  /** The engine's revision when it was last at the current page's mark. */
  #revision = 0;
  #isRerunning = false;
  #wantedPage: number | undefined;

  constructor(private readonly scene: Scene) {}

  get number(): number {
    return this.#pages.length;
  }

  get rest(): string {
    return this.hasNext ? (this.#pages.at(-1)?.rest ?? "") : "";
  }

  get hasNext(): boolean {
    return this.length > this.number;
  }

  /** The last pause of a script may have nothing after it. */
  get length(): number {
    return this.number + (this.#pages.at(-1)?.contents.pages ?? 0);
  }

  /** Whether the cluster is no longer as the page left it. */
  get isChanged(): boolean {
    const { engine, travel } = this.scene;
    return engine.revision() !== this.#revision || travel.isInPast;
  }

  /** The one that this page settles. A last page settles its own. */
  get prediction(): Prediction | undefined {
    return this.#predictions.get(this.number) ?? this.#predictions.get(this.number - 1);
  }

  /** Another script takes the place of this one. */
  begin(source: string): void {
    this.source = source;
    this.isFollowed = true;
    this.#pages = [];
    this.values.clear();
    this.#predictions.clear();
    this.#revision = this.scene.engine.revision();
  }

  /** With the reader's values, and one more. */
  scriptWith(...more: [name: string, value: string] | []): string {
    const { withControl } = this.scene.workspace.bindings;
    const values = more.length === 2 ? new Map([...this.values, more]) : this.values;
    return [...values].reduce((script, [name, value]) => withControl(script, name, value), this.source);
  }

  /** After a script has run to a pause, or from one to its end. */
  async addPage(rest: string): Promise<void> {
    const { story, ui, notice, fetched, lastAnswer, playback, driver, keeper, workspace } = this.scene;
    await driver.run(`mark page-${this.number + 1}`);
    this.#pages.push({
      story,
      ui,
      notice,
      fetched,
      lastAnswer,
      plays: playback.plays,
      hasOwnWork: keeper.hasOwnWork,
      rest,
      contents: workspace.bindings.scriptContents(rest),
      sharedView: describeSharedView(this.scene),
    });
    this.#onArrival();
  }

  /** For time that passed only to keep compared runs on one clock. */
  noteUnchanged(): void {
    this.#revision = this.scene.engine.revision();
  }

  #onArrival(): void {
    const { keeper, lesson, switcher } = this.scene;
    this.noteUnchanged();
    this.isFollowed = true;
    keeper.turnToPage(this.number);
    if (lesson && switcher.savesWork) writeProgress(lesson, { page: this.number, values: [...this.values] });
  }

  async predict(answer: string): Promise<void> {
    const { question } = this.scene.story;
    if (question) this.#predictions.set(this.number, { question, answer });
    this.scene.redraw();
    if (this.hasNext) await this.next();
  }

  /** With `isQuiet`, nothing that the page plays is shown. */
  next(isQuiet = false): Promise<void> {
    const { scene, rest, number } = this;
    const contents = this.#pages.at(-1)?.contents;
    // What the script expects holds for its own run, not for whatever the reader has made of it.
    const needsOwnRun = contents?.hasExpectations || scene.story.compared !== undefined;
    // On a page of introduction, whatever the reader did has started the default cluster.
    const startsAnother = contents?.startsCluster && scene.engine.hasCluster();
    return scene.withoutDrawing(async () => {
      if (startsAnother || scene.comparison || (needsOwnRun && this.isChanged)) await this.#rewind();
      const { story } = scene;
      scene.task.startAgain(this.#isRerunning);
      await scene.run(rest, { isPage: true, isAuthors: true, isQuiet });
      if (this.number === number) scene.story = story;
    });
  }

  back(): Promise<void> {
    return this.scene.withoutDrawing(async () => {
      this.#pages.pop();
      this.#predictions.delete(this.number);
      this.#predictions.delete(this.number + 1);
      await this.#showAgain(false);
      // A later page's control may have changed this page.
      const later = [...this.values.keys()].filter(
        (name) => !this.scene.story.controls.some((each) => each.name === name),
      );
      for (const name of later) this.values.delete(name);
      if (later.length > 0) await this.#rerun(this.number);
    });
  }

  /** Undoes what the reader has done on this page. */
  restartPage(): Promise<void> {
    return this.scene.withoutDrawing(() => this.#showAgain(true));
  }

  /** While a reader scrolls, only the latest number counts. It stops early at a page that fails. */
  async turnTo(number: number, isQuiet = false): Promise<void> {
    const isUnderWay = this.#wantedPage !== undefined;
    this.#wantedPage = Math.max(1, number);
    if (isUnderWay) return;
    await this.scene.withoutDrawing(async () => {
      for (let before: number | undefined; before !== this.number && this.#wantedPage !== undefined; ) {
        before = this.number;
        if (this.#wantedPage < before) await this.back();
        else if (this.#wantedPage > before && this.hasNext) await this.next(isQuiet || this.#wantedPage > before + 1);
      }
    });
    this.#wantedPage = undefined;
  }

  /** While a slider is dragged, only its latest value is run. A value that the script refuses is taken back. */
  async setControl(name: string, value: string): Promise<void> {
    const { scene, number } = this;
    let working = [...this.values];
    this.values.set(name, value);
    scene.redraw();
    if (this.#isRerunning) return;
    while (String([...this.values]) !== String(working) && !scene.stopped.aborted) {
      const tried = [...this.values];
      await scene.withoutDrawing(async () => {
        if (await this.#rerun(number)) working = tried;
        else await this.#takeBack(working, number);
      });
    }
  }

  /** For a lesson that is opened again. Values that its script no longer takes are dropped. */
  async resume(number: number, values: [string, string][]): Promise<void> {
    for (const [name, value] of values) this.values.set(name, value);
    if (values.length === 0) await this.turnTo(number, true);
    else if (!(await this.#rerun(number))) await this.#takeBack([], number);
  }

  async #takeBack(values: [string, string][], number: number): Promise<void> {
    const { notice } = this.scene;
    this.values.clear();
    for (const [name, value] of values) this.values.set(name, value);
    await this.#rerun(number);
    this.scene.notice = notice;
  }

  /** Resolves to whether it came to that page. */
  async #rerun(number: number): Promise<boolean> {
    const { scene } = this;
    this.#isRerunning = true;
    try {
      const script = this.scriptWith();
      this.#pages = [];
      scene.task.startAgain(true);
      await scene.run(script, { isAuthors: true, isPage: true, afresh: true, isQuiet: true });
      for (let at = 1; at < number && at === this.number && this.hasNext; at++) await this.next(true);
    } catch (error) {
      scene.fail(error);
      return false;
    } finally {
      this.#isRerunning = false;
    }
    return this.number === number;
  }

  async #showAgain(keepsHints: boolean): Promise<void> {
    const { scene } = this;
    const page = this.#pages.at(-1);
    if (!page) return;
    await this.#rewind();
    // A page that named no file gets the usual one again, not a later page's.
    if (scene.inspection?.node) scene.setInspection(undefined);
    restoreSharedView(scene, page.sharedView);
    scene.dispatch(actions.returnTo(page.ui));
    scene.story = page.story;
    scene.notice = page.notice;
    scene.fetched = page.fetched;
    scene.lastAnswer = page.lastAnswer;
    scene.playback.plays = page.plays;
    scene.task.startAgain(keepsHints);
    await scene.busy((signal) => scene.compareAnew(signal));
  }

  async #rewind(): Promise<void> {
    const { scene } = this;
    const rewind = async () => {
      await scene.travel.leaving(() => scene.driver.run(`rewind page-${this.number}`));
      scene.forgetAnswers();
      scene.keeper.hasOwnWork = this.#pages.at(-1)?.hasOwnWork ?? true;
      this.#onArrival();
    };
    scene.player.pause();
    await scene.busy(rewind);
    scene.autosave.soon(0);
  }
}
