// What a scene begins with: a script, a lesson, a link, or a cluster that was saved.
import { linkNotice } from "../engine/link.js";
import { readProgress } from "./lesson/progress.js";
import opening from "./opening.scenario";
import type { Start } from "./origin.js";
import type { Scene } from "./scene.js";
import { restoreSharedView } from "./shared-view.js";
import { actions } from "./ui-state.js";

/** Runs the script. A cluster that is there already becomes a future. */
export async function startScene(scene: Scene, start: Start): Promise<void> {
  const { script, lesson, view, digest = null, mayDiffer = false } = start;
  scene.lesson = lesson;
  const outcomes = await scene.perform(script, { isAuthors: true, afresh: scene.engine.hasCluster() }).catch(() => {});
  const hasEnded = outcomes !== undefined;
  // A run that was cancelled or refused has said so, and came to no result.
  const text = hasEnded ? linkNotice(scene.engine, { digest, mayDiffer }) : undefined;
  if (text) scene.alert = { text, ways: [] };
  if (script === opening) scene.greet(scene.story.caption);
  if (view !== undefined) restoreSharedView(scene, view);
}

/** Lets a cluster that was saved settle. */
export async function resumeScene(scene: Scene, greeting: string): Promise<void> {
  scene.greet(greeting);
  await scene.busy((signal) => scene.driver.inTurn(() => scene.driver.drive({ signal })));
  void scene.travel.compareWithReplay();
}

/** At the page where the reader left it, with their values. */
export function openLesson(scene: Scene, start: Start, page?: number): Promise<void> {
  const progress = scene.switcher.savesWork ? readProgress(start.lesson ?? "") : undefined;
  return scene.withoutDrawing(async () => {
    await startScene(scene, start);
    await scene.scriptPages.resume(page ?? progress?.page ?? 1, progress?.values ?? []);
  });
}

/** A save has no captions or pages. So the lesson runs again up to the reader's page, and then their cluster comes back. */
export async function resumeLesson(scene: Scene, start: Start, page: number): Promise<void> {
  const { keeper } = scene;
  const { hasOwnWork } = keeper;
  await resumeScene(scene, "");
  // So that their cluster is kept as a future meanwhile.
  keeper.hasOwnWork = true;
  keeper.turnToPage(page);
  const known = new Set(scene.travel.futures.map(({ id }) => id));
  await openLesson(scene, start, page);
  const own = scene.travel.futures.find(({ id }) => !known.has(id));
  if (!own) return;
  keeper.hasOwnWork = false;
  await scene.travel.leaving(() => scene.travel.switchTo(own.id));
  keeper.hasOwnWork = hasOwnWork;
  scene.scriptPages.isFollowed = false;
  // They were about the page's own cluster.
  scene.dispatch(actions.endHighlights());
  scene.endComparison();
}
