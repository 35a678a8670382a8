// Which scene an element shows. Its *home* is its own script or workspace. A lesson, a link or an imported zip is a
// *visit*: it has a cluster of its own, while the home waits.

import { messageOf, nameOf } from "../engine/errors.js";
import { workspacePlace } from "../engine/locked-store.js";
import { type Place, whenFree } from "../engine/locks.js";
import { Turns } from "../engine/turns.js";
import { nameIn, Workspace } from "../engine/workspace.js";
import { type Address, formatAddress, lastUsed, rememberLastUsed } from "./address.js";
import { crashAlert, obstacleAlert, otherTabAlert } from "./alerts.js";
import { loadZipReader, loadZipWriter } from "./download-zip.js";
import { Autosave } from "./keeping/autosave.js";
import { Keeper } from "./keeping/keeper.js";
import { isSameSource, keptPlace, type Label, listKept, readLabel, type Source } from "./keeping/kept-store.js";
import { type Obstacle, openSaved } from "./keeping/opening.js";
import { UnsavedWork, unsavedInThisPage } from "./keeping/unsaved-work.js";
import { lessonName, type Origin, resolveOrigin } from "./origin.js";
import { type Alert, Scene } from "./scene.js";
import { openLesson, resumeLesson, resumeScene, startScene } from "./scene-start.js";

/** A second crash this soon after a restart would only be followed by a third. */
const CRASH_LOOP_MS = 10_000;
/** A link's version and checksum, which tell it from other links. */
const LINK_NAME_LETTERS = 8;
const WELCOME_BACK = "Welcome back. The brokers have restarted from the files that you left.";

/** To open the home's workspace again, in place of the copy that stands for it. */
type Reopening = "again" | "take over";
type Role = "home" | "visit";
/** What a script plays waits until it is `whole`, or nearly so. */
export type Visibility = "hidden" | "partial" | "whole";

interface ElementOptions {
  origin: Origin;
  storage: string;
  autoplays: boolean;
  usesUrl: boolean;
  isFigure: boolean;
  /** The page of its script that it is to show. */
  page: number | undefined;
  hasFocus: boolean;
}

export class SceneSwitcher {
  home: Scene | undefined;
  visit: Scene | undefined;
  /** Why there is no scene to show. */
  problem: Alert | undefined;
  /** The kept store's list, as it was last read. */
  keptLabels: Label[] = [];
  /** The browser's history may still lead to them, and an address that names a workspace makes it. */
  readonly deletedWorkspaces = new Set<string>();
  #address: Address = {};
  #visibility: Visibility = "hidden";
  #hasOpened = false;
  #crashedAt = Number.NEGATIVE_INFINITY;
  /** That of the element when the home was opened. The attribute may have changed since. */
  #storage = "memory";
  readonly #unsavedInMemory = new UnsavedWork();
  readonly #changes = new Turns();

  constructor(
    private readonly element: () => ElementOptions,
    readonly redraw: () => void,
    readonly emit: (type: "ready" | "event" | "outcome" | "error", detail: unknown) => void,
  ) {}

  get scene(): Scene | undefined {
    return this.problem ? undefined : (this.visit ?? this.home);
  }

  get savesWork(): boolean {
    return this.element().storage !== "memory";
  }

  /** A figure has no list of workspaces, so one that it made could not be found again. */
  get offersWorkspaces(): boolean {
    return !this.element().isFigure;
  }

  /** Whether the person is at work in the element. */
  get hasFocus(): boolean {
    return this.element().hasFocus;
  }

  get unsavedWork(): UnsavedWork {
    return this.#unsavedWorkFor(this.savesWork);
  }

  #unsavedWorkFor(mayStore: boolean): UnsavedWork {
    return mayStore ? unsavedInThisPage : this.#unsavedInMemory;
  }

  /** Whether closing the page now would lose what a person did. */
  get wouldLoseWork(): boolean {
    return [this.home, this.visit].some((scene) => scene?.autosave.wouldLoseWork);
  }

  /** Resolves when no change of scene is under way. */
  get settled(): Promise<unknown> {
    return this.#changes.idle;
  }

  async refreshKept(): Promise<void> {
    this.keptLabels = this.savesWork ? await listKept() : [];
    for (const scene of [this.home, this.visit]) scene?.keeper.forgetOutdatedFutures(this.keptLabels);
    this.redraw();
  }

  close(): Promise<void> {
    return this.#change(async () => {
      // The reader did not choose this, and no alert will be left to see.
      for (const role of ["visit", "home"] as const) await this.#leave(role, (error) => this.emit("error", error));
      this.#hasOpened = false;
    });
  }

  setVisibility(visibility = this.#visibility): void {
    this.#visibility = visibility;
    for (const scene of [this.home, this.visit]) {
      const own = scene === (this.visit ?? this.home) ? visibility : "hidden";
      scene?.player.setVisible(own !== "hidden");
      scene?.playback.setWellInSight(own === "whole");
    }
  }

  /** Opens an address as a new entry of the browser's history. */
  go(address: Address, reopening?: Reopening): Promise<void> {
    this.deletedWorkspaces.delete(address.workspace ?? "");
    this.#pushAddress(address);
    return this.open(address, reopening);
  }

  #pushAddress(address: Address): void {
    const hash = formatAddress(address);
    if (this.element().usesUrl && hash !== location.hash.slice(1)) history.pushState(null, "", `#${hash}`);
  }

  /** The page's address has changed, as by Back or a link. */
  follow(address: Address): Promise<void> {
    // Without storage the address shows no kept id.
    const shown = this.savesWork ? this.#address : { ...this.#address, kept: address.kept };
    const isBackFromAnchor = formatAddress(address) === formatAddress(shown);
    if (isBackFromAnchor && this.scene && !this.scene.stopped.aborted) return Promise.resolve();
    if (!this.deletedWorkspaces.has(address.workspace ?? "")) return this.open(address);
    history.replaceState(history.state, "", "#");
    return this.open({});
  }

  goTo(source: Source, keptId?: string): Promise<void> {
    return this.go(this.#addressOf(source, keptId));
  }

  /** To the workspace that was used last, even if that was before a reload. */
  async goHome(): Promise<void> {
    if (this.home) return this.goTo(this.home.keeper.source, this.home.keeper.addressedId);
    return this.go(this.savesWork && this.offersWorkspaces ? await lastUsed(this.element().storage) : {});
  }

  reopen(reopening: Reopening): Promise<void> {
    // Work in a copy is under an id of its own, and it is the original that is wanted.
    const keeper = this.scene?.keeper;
    return this.go(keeper?.whyCopy ? { ...this.#address, kept: keeper.originalId } : this.#address, reopening);
  }

  #addressOf({ kind, name, link }: Source, kept: string | undefined): Address {
    const isNamed = kind === "workspace" && name !== (nameIn(this.element().storage) ?? "");
    return { lesson: kind === "lesson" ? name : undefined, run: link, workspace: isNamed ? name : undefined, kept };
  }

  /** Once a scene's work is saved under another id, a reload must lead there. */
  followKeptId(scene: Scene): void {
    const { source, addressedId: keptId } = scene.keeper;
    if (scene === this.home && this.offersWorkspaces && scene.keeper.mayStore) {
      rememberLastUsed(this.#storage, this.#addressOf(source, keptId));
    }
    if (scene !== this.scene || this.#address.kept === keptId) return;
    // An import has no address until it is kept. Until then the address is still that of the scene before it.
    if (source.kind === "import") {
      if (keptId === undefined) return;
      this.#address = { kept: keptId };
      if (scene.keeper.mayStore) this.#pushAddress(this.#address);
      return;
    }
    this.#address = { ...this.#address, kept: keptId };
    // The person may just have gone on to another address.
    if (this.element().usesUrl && scene.keeper.mayStore && !scene.stopped.aborted) {
      history.replaceState(history.state, "", `#${formatAddress(this.#address)}`);
    }
  }

  open(address: Address, reopening?: Reopening): Promise<void> {
    return this.#change(async () => {
      this.#address = address;
      await this.#leave("visit");
      await this.refreshKept();
      const { source, keptId } = this.#identify(address);
      const role = source.kind === "workspace" ? "home" : "visit";
      if (role === "home") {
        const { keeper } = this.home ?? {};
        // Without storage there is only one home.
        const isOpen =
          keeper && isSameSource(keeper.source, source) && (keeper.addressedId === keptId || !keeper.mayStore);
        if (this.home && isOpen && !reopening) return this.followKeptId(this.home);
        await this.#leave("home");
      }
      await this.#enter(role, source, keptId, reopening === "take over");
    });
  }

  #identify({ lesson, run, workspace, kept }: Address): { source: Source; keptId?: string } {
    const keepers = [this.home?.keeper, ...this.unsavedWork.waiting.map(({ keeper }) => keeper)];
    const known = keepers.find((keeper) => keeper?.keptId === kept) ?? this.keptLabels.find(({ id }) => id === kept);
    if (kept !== undefined && known) return { source: known.source, keptId: kept };
    if (lesson !== undefined) return { source: { kind: "lesson", name: lessonName(lesson) } };
    if (run !== undefined) return { source: { kind: "link", name: run.slice(0, LINK_NAME_LETTERS), link: run } };
    const name = (this.savesWork && workspace) || (nameIn(this.element().storage) ?? "");
    return { source: { kind: "workspace", name } };
  }

  /** One change of scene at a time. Whatever the last scene was busy with is cancelled first. */
  #change(work: () => Promise<void>): Promise<void> {
    void this.visit?.stop();
    this.home?.running?.abort();
    this.scene?.closeCard();
    return this.#changes.take(async () => {
      this.problem = undefined;
      await work().catch((error: unknown) => {
        const { lesson, run } = this.#address;
        const ways: Alert["ways"] =
          (lesson ?? run) === undefined ? [] : [["Go to the playground", () => this.goHome()]];
        if (nameOf(error) === "NetworkError") ways.unshift(["Try again", () => this.open(this.#address)]);
        this.problem = { text: messageOf(error), ways };
        this.emit("error", error);
      });
      this.setVisibility();
      this.redraw();
      if (this.scene && !this.#hasOpened) this.emit("ready", null);
      this.#hasOpened = this.#hasOpened || !!this.scene;
    });
  }

  async #enter(role: Role, source: Source, keptId: string | undefined, takeOver: boolean): Promise<void> {
    if (role === "home") this.#storage = this.element().storage;
    const isWanted = (keeper: Keeper) => keeper.keptId === keptId && isSameSource(keeper.source, source);
    const waiting = this.unsavedWork.take(isWanted);
    if (waiting) return this.#show(role, waiting, (scene) => resumeScene(scene, ""));

    const place = this.#placeOf(source, keptId);
    // An export is the way out when saving fails, so it must not need the network by then.
    if (this.savesWork) Promise.all([loadZipWriter(), loadZipReader()]).catch(() => {});
    const { workspace, obstacle } = place ? await openSaved(place, takeOver) : { workspace: await Workspace.open() };
    const isRestored = workspace.driver.engine.hasCluster();
    const label = place && isRestored ? await readLabel(place) : undefined;
    const keeper = new Keeper(workspace, source, this.element().storage);
    if (obstacle) keeper.originalId = keptId;
    else keeper.keptId = keptId;
    keeper.whyCopy = obstacle?.text;
    keeper.hasOwnWork = label?.hasOwnWork ?? isRestored;
    if (isRestored && source.kind !== "lesson") {
      return this.#show(role, new Autosave(keeper), (scene) => resumeScene(scene, WELCOME_BACK), obstacle);
    }
    const start = await resolveOrigin(this.#originOf(source), workspace.bindings.decodeLink).catch((error: unknown) => {
      // The reader's cluster is worth more than the lesson's words.
      if (isRestored) return undefined;
      workspace.abandon();
      throw error;
    });
    const lessonPage = label?.lessonPage ?? 0;
    keeper.turnToPage(lessonPage);
    const begin = (scene: Scene) => {
      if (!start) return resumeScene(scene, WELCOME_BACK);
      if (isRestored) return scene.withoutDrawing(() => resumeLesson(scene, start, lessonPage));
      return source.kind === "lesson" ? openLesson(scene, start) : startScene(scene, start);
    };
    await this.#show(role, new Autosave(keeper), begin, obstacle);
  }

  #placeOf(source: Source, keptId: string | undefined): Place | undefined {
    if (!this.savesWork) return undefined;
    if (keptId) return keptPlace(keptId);
    return source.kind === "workspace" ? workspacePlace(source.name) : undefined;
  }

  #originOf({ kind, name, link }: Source): Origin {
    if (kind === "lesson") return { lesson: name };
    return link !== undefined ? { link } : this.element().origin;
  }

  async #show(
    role: Role,
    autosave: Autosave,
    begin: (scene: Scene) => Promise<void>,
    obstacle?: Obstacle,
  ): Promise<void> {
    const scene = new Scene(this, autosave);
    this[role] = scene;
    if (obstacle) scene.alert = obstacleAlert(this, obstacle);
    if (obstacle?.kind === "locked") void this.#reopenWhenFree(scene);
    this.followKeptId(scene);
    const { page, isFigure } = this.element();
    const setScene = async () => {
      await begin(scene);
      if (role === "home" && page !== undefined) await scene.scriptPages.turnTo(page);
    };
    // Until then, a figure shows its poster.
    await (isFigure ? scene.withoutDrawing(setScene) : setScene());
    scene.startSaving();
    const movesAlone = this.element().autoplays && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (role === "home" && movesAlone) scene.player.play();
  }

  onTakenOver(scene: Scene): void {
    const { keeper } = scene;
    scene.player.pause();
    scene.alert = otherTabAlert(this, keeper.whyCopy ?? "");
    if (keeper.hasPlace) this.followKeptId(scene);
    else void this.#reopenWhenFree(scene);
  }

  /** A copy that nobody has acted on gives way to the original, once the other tab has gone. */
  async #reopenWhenFree(scene: Scene): Promise<void> {
    const place = this.#placeOf(scene.keeper.source, scene.keeper.originalId);
    if (!place || !(await whenFree(place, scene.stopped)) || scene.keeper.hasPlace || scene.running) return;
    if (scene === this.scene) await this.open(this.#address, "again");
    else if (scene === this.home) await this.#changes.take(() => this.#leave("home"));
  }

  /** Saves the scene and lets go of it. If that fails, its cluster waits in memory. */
  async #leave(role: Role, onUnsaved: (error: unknown) => void = () => {}): Promise<void> {
    const scene = this[role];
    if (!scene) return;
    const { autosave, keeper } = scene;
    await scene.stop();
    autosave.stop();
    await autosave.now().catch(onUnsaved);
    this[role] = undefined;
    if (keeper.hasUnsavedWork) this.#unsavedWorkFor(keeper.mayStore).add(autosave);
    else await keeper.workspace.close();
  }

  /** Runs the scene's script again. What was there becomes a future, except in a figure that stores nothing. */
  restart(): Promise<void> {
    return this.#change(async () => {
      const role = this.visit ? "visit" : "home";
      const old = this[role];
      if (!old || !(this.savesWork || this.offersWorkspaces)) {
        await this.#leave(role);
        if (old) await this.unsavedWork.discard(old.autosave);
        const { source } = this.#identify({ ...this.#address, kept: undefined });
        return this.#enter(source.kind === "workspace" ? "home" : "visit", source, undefined, false);
      }
      const start = await resolveOrigin(this.#originOf(old.keeper.source), old.workspace.bindings.decodeLink);
      await old.stop();
      old.autosave.stop();
      await this.#show(role, old.autosave, (scene) => {
        scene.alert = old.alert;
        // It is still a copy that nobody has acted on.
        if (old.alert?.endsWithFirstAct) void this.#reopenWhenFree(scene);
        return startScene(scene, start);
      });
    });
  }

  /** Back to the element's own script. A visit is restarted instead if the address names it, or the home is saved work. */
  reset(): Promise<void> {
    if (this.visit && !this.savesWork && !this.element().usesUrl) void this.open({});
    return this.restart();
  }

  /** Saves a scene as a workspace, which becomes the home. */
  async keep(scene: Scene, name: string): Promise<void> {
    await scene.autosave.saveAs(name);
    scene.alert = undefined;
    await this.#changes.take(async () => {
      if (scene !== this.visit) return;
      await this.#leave("home");
      this.home = scene;
      this.visit = undefined;
      this.#storage = this.element().storage;
    });
    if (scene === this.scene) await this.goHome();
  }

  /** Shows a cluster that has been imported. */
  receive(workspace: Workspace, name: string): Promise<void> {
    return this.#change(async () => {
      await this.#leave("visit");
      const keeper = new Keeper(workspace, { kind: "import", name }, this.element().storage);
      keeper.hasOwnWork = true;
      const autosave = new Autosave(keeper);
      await this.#show("visit", autosave, (scene) =>
        resumeScene(scene, "The brokers have started from the imported files."),
      );
    });
  }

  /** After a panic the instance is no use any more, and nothing more of it may be saved. */
  onCrash(scene: Scene, error: unknown): void {
    if (scene !== this.scene) return;
    const role = scene === this.home ? "home" : "visit";
    const { source, keptId } = scene.keeper;
    const restarts = scene.workspace.lockedStore !== undefined && performance.now() - this.#crashedAt > CRASH_LOOP_MS;
    this[role] = undefined;
    this.#crashedAt = performance.now();
    void scene.stop();
    scene.autosave.stop();
    scene.workspace.abandon();
    this.emit("error", error);
    const alert = crashAlert(this, scene.reproduction, restarts, () => this.open(this.#address));
    void this.#change(async () => {
      if (restarts) await this.#enter(role, source, keptId, false);
      if (restarts && this.scene) this.scene.alert = alert;
      else this.problem = alert;
    });
  }
}
