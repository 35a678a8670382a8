// The run so far, again in a cluster of its own, with one setting changed.
import { Driver } from "../engine/driver.js";
import { messageOf } from "../engine/errors.js";
import { ScriptError } from "../engine/script-error.js";
import type { Totals } from "../engine/types.js";
import { STILL_COMPARING } from "./links.js";
import type { Scene } from "./scene.js";

export interface Rerun {
  change: string;
  stopping: AbortController;
  /** This run's ledger, as it was when the question was asked. */
  actual: Totals;
  at: number;
  script?: string;
  other?: Totals;
  problem?: string;
}

export async function rerunWith(scene: Scene, change: string): Promise<void> {
  const rerun: Rerun = {
    change,
    stopping: new AbortController(),
    actual: scene.engine.ledger(),
    at: scene.engine.now(),
  };
  const script = scene.engine.script();
  let driver: Driver | undefined;
  scene.rerun?.stopping.abort();
  scene.rerun = rerun;
  scene.redraw();
  try {
    if (scene.engine.needsComparing()) throw new Error(STILL_COMPARING);
    if (!scene.engine.isReplayable()) throw new Error("This cluster rests on files that its script cannot rebuild.");
    const { bindings } = scene.workspace;
    rerun.script = bindings.whatIf(script, change);
    driver = new Driver(new bindings.Engine());
    await driver.run(rerun.script, { signal: rerun.stopping.signal });
    rerun.other = driver.engine.ledger();
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) {
      scene.reproduction = rerun.script ?? "";
      return scene.fail(error);
    }
    const line = error instanceof ScriptError && rerun.script?.split("\n")[error.line - 1];
    rerun.problem = rerun.stopping.signal.aborted ? "Cancelled." : `${line ? `${line}: ` : ""}${messageOf(error)}`;
  }
  driver?.engine.free();
  scene.redraw();
}
