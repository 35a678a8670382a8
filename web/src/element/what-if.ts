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
  /** The moment at which both ledgers are read, once both runs have come to it. */
  at: number;
  actual?: Totals;
  script?: string;
  other?: Totals;
  problem?: string;
}

export async function rerunWith(scene: Scene, change: string): Promise<void> {
  scene.playback.stop();
  const rerun: Rerun = { change, stopping: new AbortController(), at: scene.engine.now() };
  const [script, actual, { signal }] = [scene.engine.script(), scene.engine.ledger(), rerun.stopping];
  const drivers: Driver[] = [];
  /** Runs a script, and then lets time pass until `rerun.at`, or moves that to the script's end. */
  const ledgerAfter = async (script: string) => {
    const driver = new Driver(new scene.workspace.bindings.Engine());
    drivers.push(driver);
    await driver.run(script, { signal });
    rerun.at = Math.max(rerun.at, driver.engine.now());
    if (driver.engine.now() < rerun.at) await driver.run(`step ${rerun.at - driver.engine.now()}ms`, { signal });
    return driver.engine.ledger();
  };
  scene.rerun?.stopping.abort();
  scene.rerun = rerun;
  scene.redraw();
  try {
    if (scene.engine.needsComparing()) throw new Error(STILL_COMPARING);
    if (!scene.engine.isReplayable()) throw new Error("This cluster rests on files that its script cannot rebuild.");
    rerun.script = scene.workspace.bindings.whatIf(script, change);
    const askedAt = rerun.at;
    const other = await ledgerAfter(rerun.script);
    // A command that waits may take longer under the other setting. Then this run must be taken that far too.
    rerun.actual = rerun.at > askedAt ? await ledgerAfter(script) : actual;
    rerun.other = other;
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError) {
      scene.reproduction = rerun.script ?? "";
      return scene.fail(error);
    }
    const line = error instanceof ScriptError && rerun.script?.split("\n")[error.line - 1];
    rerun.problem = rerun.stopping.signal.aborted ? "Cancelled." : `${line ? `${line}: ` : ""}${messageOf(error)}`;
  }
  for (const { engine } of drivers) engine.free();
  scene.redraw();
}
