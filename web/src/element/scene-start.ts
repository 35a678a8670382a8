// What a scene begins with: a script, a lesson, a link, or a cluster that was saved.
import lessons from "all:lessons";
import { isError } from "../engine/errors.js";
import { linkNotice } from "../engine/link.js";
import opening from "./opening.scenario";
import type { Scene } from "./scene.js";
import { restoreSharedView } from "./shared-view.js";

/** What a scene is made from when nothing is saved. */
export type Origin = { script: string } | { lesson: string } | { link: string };

/** An origin whose script is at hand. */
export interface Start {
  script: string;
  lesson?: string;
  /** What a link's maker was looking at. */
  view?: string;
  digest?: string | null;
  mayDiffer?: boolean;
}

export function lessonName(typed: string): string {
  return typed.trim().toLowerCase();
}

export async function resolveOrigin(origin: Origin, decodeLink: (code: string) => Start): Promise<Start> {
  if ("script" in origin) return origin;
  if ("link" in origin) return decodeLink(origin.link);
  const lesson = lessons.find(({ name }) => name === lessonName(origin.lesson));
  if (!lesson) {
    throw new Error(
      `There is no lesson "${origin.lesson}". Choose from: ${lessons.map(({ name }) => name).join(", ")}.`,
    );
  }
  try {
    return { script: (await lesson.load()).default, lesson: lesson.name };
  } catch {
    // Some browsers remember that a script failed to load.
    throw new DOMException("The lesson could not be loaded. Try again, or reload the page.", "NetworkError");
  }
}

/** Runs the script. A cluster that is there already becomes a future. */
export async function startScene(scene: Scene, start: Start): Promise<void> {
  const { script, lesson, view, digest = null, mayDiffer = false } = start;
  scene.lesson = lesson;
  const outcomes = await scene.perform(script, { isAuthors: true, afresh: scene.engine.hasCluster() }).catch(() => {});
  const hasEnded = outcomes !== undefined;
  if (hasEnded && !outcomes.some(isError)) scene.notice = undefined;
  // A run that was cancelled or refused has said so, and came to no result.
  const text = hasEnded ? linkNotice(scene.engine, { digest, mayDiffer }) : undefined;
  if (text) scene.alert = { text, ways: [] };
  if (script === opening) scene.greet(scene.caption);
  if (view !== undefined) restoreSharedView(scene, view);
}

/** Lets a cluster that was saved settle. */
export async function resumeScene(scene: Scene, greeting: string): Promise<void> {
  scene.greet(greeting);
  await scene.busy((signal) => scene.driver.inTurn(() => scene.driver.drive({ signal })));
  void scene.travel.compareWithReplay();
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
  await startScene(scene, start);
  const own = scene.travel.futures.find(({ id }) => !known.has(id));
  if (!own) return;
  keeper.hasOwnWork = false;
  await scene.scriptPages.turnTo(page);
  await scene.travel.leaving(() => scene.travel.switchTo(own.id));
  keeper.hasOwnWork = hasOwnWork;
}
