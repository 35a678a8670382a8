// Which scene an element shows. Its *home* is its own script or workspace. A lesson or a link is a *visit*: it runs in
// memory while the home waits, so it can never cost anyone their work.

import lessons from "all:lessons";
import { messageOf, nameOf } from "../engine/errors.js";
import { Turns } from "../engine/turns.js";
import { nameIn, Workspace } from "../engine/workspace.js";
import { FROM_OTHER_ENGINE } from "../text.js";
import { crashAlert, withoutStorage } from "./alerts.js";
import { loadZipWriter } from "./download.js";
import opening from "./opening.scenario";
import { type Alert, Scene } from "./scene.js";
import { restoreSight } from "./sight.js";

/** A second crash this soon after a restart would only be followed by a third. */
const CRASH_LOOP_MS = 10_000;

/** What a scene is made from when nothing is saved. */
export type Origin = { script: string } | { lesson: string } | { link: string };

/** To open the home's workspace again, in place of what stands for it in memory. */
type Reopening = "again" | "take over";

interface HostElement {
  origin: Origin;
  storage: string;
  autoplays: boolean;
  usesUrl: boolean;
  isFigure: boolean;
}

export class Host {
  home: Scene | undefined;
  visit: Scene | undefined;
  /** Why there is no scene to show. */
  problem: Alert | undefined;
  #visited: Origin | undefined;
  #address = "";
  /** Of the workspace that the home was meant to be, even if that could not be opened. */
  #homeName: string | undefined;
  #isVisible = false;
  #hasOpened = false;
  #crashedAt = Number.NEGATIVE_INFINITY;
  readonly #changes = new Turns();

  constructor(
    private readonly element: () => HostElement,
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

  /** Whether leaving the home would lose something. */
  get hasUnsavedWork(): boolean {
    return !!this.home && (!this.home.workspace.slot || !!this.home.autosave.failure);
  }

  get isFailingToSave(): boolean {
    return this.savesWork && this.hasUnsavedWork;
  }

  /** Resolves when no change of scene is under way. */
  get settled(): Promise<unknown> {
    return this.#changes.idle;
  }

  close(): Promise<void> {
    return this.#change(async () => {
      // The reader did not choose this, and no alert will be left to see.
      await this.#leaveHome((error) => this.emit("error", error));
      [this.visit, this.#hasOpened] = [undefined, false];
    });
  }

  setVisible(isVisible = this.#isVisible): void {
    this.#isVisible = isVisible;
    this.visit?.player.setVisible(isVisible);
    this.home?.player.setVisible(isVisible && !this.visit);
  }

  /** To `lesson=NAME`, `run=CODE` or `workspace=NAME`, or with nothing, home. */
  go(place: Record<string, string> = {}, reopening?: Reopening): Promise<void> {
    const address = String(new URLSearchParams(place));
    if (this.element().usesUrl && address !== location.hash.slice(1)) history.pushState(null, "", `#${address}`);
    return this.open(address, reopening);
  }

  goHome(): Promise<void> {
    const name = this.home?.workspace.slot?.name ?? this.#homeName;
    return this.go(name && name !== nameIn(this.element().storage) ? { workspace: name } : {});
  }

  open(address: string, reopening?: Reopening): Promise<void> {
    return this.#change(async () => {
      const place = new URLSearchParams(address);
      const [lesson, link, name] = [place.get("lesson"), place.get("run"), place.get("workspace")];
      this.#address = address;
      this.visit = undefined;
      this.#visited = lesson !== null ? { lesson } : link !== null ? { link } : undefined;
      if (this.#visited) return this.#begin("visit", await Workspace.open("memory"), this.#visited);
      const storage = name && this.savesWork ? `idb://${name}` : this.element().storage;
      const isOpen = this.home && (this.home.workspace.slot?.name ?? this.#homeName) === nameIn(storage);
      if (!isOpen || reopening) await this.#openHome(storage, reopening === "take over");
    });
  }

  /** One change of scene at a time. Whatever the last scene was busy with is cancelled first. */
  #change(work: () => Promise<void>): Promise<void> {
    this.visit?.stop();
    this.home?.running?.abort();
    this.scene?.show({ card: undefined });
    return this.#changes.take(async () => {
      this.problem = undefined;
      await work().catch((error: unknown) => {
        const ways: Alert["ways"] = this.#visited ? [["Go to the playground", () => this.goHome()]] : [];
        if (nameOf(error) === "NetworkError") ways.unshift(["Try again", () => this.open(this.#address)]);
        this.problem = { text: messageOf(error), ways };
        this.emit("error", error);
      });
      this.setVisible();
      this.redraw();
      if (this.scene && !this.#hasOpened) this.emit("ready", null);
      this.#hasOpened = this.#hasOpened || !!this.scene;
    });
  }

  async #openHome(storage: string, takeOver: boolean): Promise<void> {
    const name = nameIn(storage);
    await this.#leaveHome();
    this.#homeName = name;
    // An export is the way out when saving fails, so it must not need the network by then.
    if (name) loadZipWriter().catch(() => {});
    const { workspace, alert } = await (name ? Workspace.open(storage, { takeOver }) : Workspace.open("memory")).then(
      (workspace) => ({ workspace, alert: undefined }),
      (error: unknown) => (name ? withoutStorage(this, name, error) : Promise.reject(error)),
    );
    await this.#begin("home", workspace, this.element().origin, alert);
  }

  async #leaveHome(onUnsaved: (error: unknown) => void = () => {}): Promise<void> {
    const { home } = this;
    this.home = undefined;
    home?.stop();
    home?.autosave.stop();
    // A save that fails has been on the page, with its ways out, since it first did.
    await home?.workspace.save({ isAskedFor: false }).catch(onUnsaved);
    await home?.workspace.close();
  }

  async #begin(role: "home" | "visit", workspace: Workspace, origin: Origin, alert?: Alert): Promise<void> {
    const isRestored = workspace.driver.engine.hasCluster();
    const lesson = "lesson" in origin && !isRestored ? lessonNamed(origin.lesson) : undefined;
    const taught = await lesson?.load().then(
      (module) => module.default,
      // Some browsers remember that a script failed to load.
      () =>
        Promise.reject(
          new DOMException("The lesson could not be loaded. Try again, or reload the page.", "NetworkError"),
        ),
    );
    const linked = "link" in origin && !isRestored ? workspace.bindings.decodeLink(origin.link) : undefined;
    const scene = Object.assign(new Scene(this, workspace), { alert, lesson: lesson?.name });
    this[role] = scene;
    scene.autosave.watch();
    if (linked?.isFromOtherEngine) {
      scene.alert = { text: FROM_OTHER_ENGINE, ways: [] };
    }
    if (isRestored) {
      scene.greet(
        role === "home"
          ? "Welcome back. The brokers have restarted from the files that you left."
          : "The brokers have started from the imported files.",
      );
      await scene.busy((signal) => scene.driver.inTurn(() => scene.driver.drive({ signal })));
      scene.autosave.soon(0);
    } else {
      const script = taught ?? linked?.script ?? ("script" in origin ? origin.script : "");
      if (await scene.run(script)) scene.notice = undefined;
      if (script === opening) scene.greet(scene.caption);
    }
    if (linked) restoreSight(scene, linked.view);
    const movesAlone = this.element().autoplays && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    if (role === "home" && movesAlone) scene.player.play();
  }

  /** Starts the scene again. At home that replaces what is saved, so ask first. */
  restart(origin?: Origin): Promise<void> {
    return this.#change(async () => {
      const visited = this.#visited ?? (this.visit && this.element().origin);
      if (visited) return this.#begin("visit", await Workspace.open("memory"), origin ?? visited);
      if (!this.home) return this.#openHome(this.element().storage, false);
      const { workspace, autosave, alert } = this.home;
      this.home.stop();
      autosave.stop();
      workspace.clear();
      await this.#begin("home", workspace, origin ?? this.element().origin, alert);
    });
  }

  /** Back to the element's own script. A visit is restarted instead if the address names it, or the home is saved work. */
  reset(): Promise<void> {
    if (this.visit && !this.savesWork && !this.element().usesUrl) void this.open("");
    return this.restart();
  }

  reopen(reopening: Reopening): Promise<void> {
    return this.open(this.#address, reopening);
  }

  /** Saves a scene as a workspace, which becomes the home. */
  async keep(scene: Scene, name: string): Promise<void> {
    await scene.workspace.saveAs(name);
    if (scene !== this.home) await this.#leaveHome();
    [this.home, this.visit, scene.alert] = [scene, undefined, undefined];
    scene.autosave.watch();
    await this.goHome();
  }

  /** Shows a cluster from elsewhere, in memory. */
  receive(workspace: Workspace): Promise<void> {
    this.#visited = undefined;
    return this.#change(() => this.#begin("visit", workspace, { script: "" }));
  }

  /** After a panic the instance is no use any more, and nothing more of it may be saved. */
  onCrash(scene: Scene, error: unknown): void {
    if (scene !== this.scene) return;
    const name = scene.workspace.slot?.name;
    const restarts = name !== undefined && performance.now() - this.#crashedAt > CRASH_LOOP_MS;
    this[scene === this.home ? "home" : "visit"] = undefined;
    this.#crashedAt = performance.now();
    scene.stop();
    scene.autosave.stop();
    scene.workspace.abandon();
    this.emit("error", error);
    const alert = crashAlert(this, scene.reproduction, restarts, () => this.open(this.#address));
    void this.#change(async () => {
      if (restarts) await this.#openHome(`idb://${name}`, false);
      if (restarts && this.home) this.home.alert = alert;
      else this.problem = alert;
    });
  }
}

function lessonNamed(name: string): (typeof lessons)[number] {
  const lesson = lessons.find((each) => each.name === name.trim().toLowerCase());
  if (lesson) return lesson;
  throw new Error(`There is no lesson "${name}". Choose from: ${lessons.map((each) => each.name).join(", ")}.`);
}
