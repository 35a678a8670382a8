// A scene's frame, and one for each of its compared runs.
import type { ClusterView } from "../engine/types.js";
import type { Controls } from "./controls.js";
import { type Circumstances, type Frame, readFrame } from "./frame.js";
import type { Layout } from "./layout.js";
import type { Run } from "./lesson/comparison.js";
import type { Scene } from "./scene.js";
import type { RunFrame } from "./views/picture.js";

/** The styles put compared runs side by side if each gets this much. */
const LEAST_RUN_WIDTH = 280;

/** `lastViewOf` takes a compared run's value, or "" for the scene's own. */
export async function readFrames(
  scene: Scene,
  layout: Layout,
  lastViewOf?: (value: string) => ClusterView | undefined,
): Promise<{ frame: Frame<Scene>; runs: RunFrame[] }> {
  const { comparison, player, travel } = scene;
  scene.task.check();
  const circumstancesOf = (value: string): Circumstances => ({
    speed: player.speed,
    isInPast: travel.isInPast,
    inspected: scene.inspected,
    before: lastViewOf?.(value),
    isComparing: comparison !== undefined,
  });
  const frame = await readFrame(scene, layout, circumstancesOf(""));
  const all = comparison?.runs ?? [];
  const width = layout.width / Math.max(1, Math.min(all.length, Math.floor(layout.width / LEAST_RUN_WIDTH)));
  const read = async (run: Run) => ({
    run,
    frame: await readFrame(controlsOf(scene, run), { ...layout, width }, circumstancesOf(run.value)),
  });
  return { frame, runs: await Promise.all(all.map(read)) };
}

/** The scene's own controls, for a view of one compared run. */
function controlsOf(scene: Scene, { source }: Run): Controls {
  return {
    source,
    get ui() {
      return scene.ui;
    },
    card: undefined,
    notice: scene.notice,
    run: (script) => scene.run(script),
    dispatch: (...all) => scene.dispatch(...all),
    openCard: (card) => scene.openCard(card),
    closeCard: () => scene.closeCard(),
    inspect: (...given) => scene.inspect(...given),
  };
}
