// The runs of a choice, side by side. The scene's own cluster is one of them. Each other has an engine of its own, which
// does whatever the reader does, and is kept at the same time.
import { type ClusterSource, localSource } from "../../engine/cluster-source.js";
import { Driver } from "../../engine/driver.js";
import { ScriptError } from "../../engine/script-error.js";
import type { Control, Stop, TimelineView } from "../../engine/types.js";
import type { Scene } from "../scene.js";
import { ALL_COMMANDS } from "../time-travel.js";
import { runToPage } from "./run-to-page.js";

export interface Run {
  /** Of the choice. */
  value: string;
  driver: Driver;
  source: ClusterSource;
  /** What each button runs with this value, by its label. */
  buttons: Map<string, string>;
  /** Why a command was refused here. */
  problem?: string | undefined;
}

const isCommand = ({ kind }: Stop): boolean => kind === "command" || kind === "fault";

/** A command's stop is just before it. */
function commandsToCome({ stops, index, isAtStop }: TimelineView): number {
  return stops.slice(isAtStop ? index : index + 1).filter(isCommand).length;
}

/** Several commands may be given in one millisecond, so the time alone does not say which have been. */
function actsBefore({ stops }: TimelineView, commandsToCome: number): number {
  return (commandsToCome > 0 && stops.filter(isCommand).at(-commandsToCome)?.acts) || ALL_COMMANDS;
}

export class Comparison {
  /** The run that the detail panel is about. */
  lookedAt: Run | undefined;
  #isFreed = false;

  constructor(
    private readonly scene: Scene,
    readonly choice: Control,
    readonly runs: Run[],
  ) {}

  /** As of the scene's page. */
  static async of(scene: Scene, choice: Control, signal: AbortSignal): Promise<Comparison> {
    const runs = choice.options.map((value): Run => {
      const driver = value === choice.value ? scene.driver : new Driver(new scene.workspace.bindings.Engine());
      return { value, driver, source: localSource(driver), buttons: new Map() };
    });
    const comparison = new Comparison(scene, choice, runs);
    const { scriptPages } = scene;
    try {
      await comparison.#onOthers(async ({ driver, value, buttons }) => {
        const pages = await runToPage(driver, scriptPages.scriptWith(choice.name, value), scriptPages.number, signal);
        for (const outcome of pages.at(-1) ?? [])
          if (outcome.kind === "button") buttons.set(outcome.label, outcome.runs);
      });
      await comparison.alignClocks(signal);
    } catch (error) {
      comparison.free();
      throw error;
    }
    return comparison;
  }

  /** Before the scene's own cluster runs it. */
  async mirror(script: string, button: string | undefined, signal: AbortSignal): Promise<void> {
    await this.keepUp();
    await this.#onOthers(async (run) => {
      run.problem = undefined;
      await run.driver.run(run.buttons.get(button ?? "") ?? script, { signal, untilPause: true });
    });
  }

  /** A command that waits for an answer takes longer in some runs. The others then let time pass. */
  async alignClocks(signal: AbortSignal): Promise<void> {
    const { driver, engine } = this.scene;
    const behindMs = Math.max(...this.runs.map((run) => run.driver.engine.now())) - engine.now();
    if (behindMs > 0 && !engine.isInPast()) await driver.run(`step ${behindMs}ms`, { signal });
    await this.keepUp();
  }

  /** Brings the other runs to the time that the scene is looking at. */
  keepUp(): Promise<void> {
    const { engine: own } = this.scene;
    return this.#onOthers(({ driver }) =>
      driver.inTurn(async () => {
        const { engine } = driver;
        if (this.#isFreed || !engine.hasCluster()) return;
        const now = own.now();
        if (own.isInPast()) engine.seek(now, actsBefore(engine.timeline(), commandsToCome(own.timeline())));
        else engine.seek(Number.MAX_SAFE_INTEGER, ALL_COMMANDS);
        await driver.drive();
        if (engine.now() >= now) return;
        engine.submit(`step ${now - engine.now()}ms`, false);
        await driver.drive();
      }),
    );
  }

  /** After a crash that fails, and the whole instance goes anyway. */
  free(): void {
    this.#isFreed = true;
    for (const { driver } of this.#others) void driver.inTurn(async () => driver.engine.free()).catch(() => {});
  }

  get #others(): Run[] {
    return this.runs.filter(({ driver }) => driver !== this.scene.driver);
  }

  async #onOthers(work: (run: Run) => Promise<unknown>): Promise<void> {
    for (const run of this.#others) {
      await work(run).catch((error: unknown) => {
        if (!(error instanceof ScriptError)) throw error;
        run.problem = error.message;
      });
    }
  }
}
