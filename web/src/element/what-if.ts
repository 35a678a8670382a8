// The run so far, again in a cluster of its own, with one setting changed.
import { Driver } from "../engine/driver.js";
import { messageOf, ScriptError } from "../engine/errors.js";
import type { Totals } from "../engine/types.js";
import type { Scene } from "./scene.js";

export interface Rerun {
  change: string;
  stopping: AbortController;
  /** This run's ledger, as it was when the question was asked. */
  actual: Totals;
  script?: string;
  other?: Totals;
  problem?: string;
}

export async function rerunWith(scene: Scene, change: string): Promise<void> {
  if (!(await scene.becomeWhole()))
    return scene.note({ command: "What if", text: scene.wholeProblem ?? "", isError: true });
  const { bindings } = scene.workspace;
  const rerun: Rerun = { change, stopping: new AbortController(), actual: scene.engine.ledger() };
  const driver = new Driver(new bindings.Engine());
  scene.rerun?.stopping.abort();
  scene.show({ rerun });
  try {
    if (!scene.engine.isReplayable())
      throw new Error("This cluster began from files, so its script alone cannot rebuild it.");
    rerun.script = bindings.whatIf(scene.engine.script(), change);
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
  driver.engine.free();
  scene.redraw();
}
