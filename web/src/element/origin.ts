// Where a scene's script comes from when nothing is saved: the element itself, a file, a lesson or a link.
import lessons from "all:lessons";
import { messageOf } from "../engine/errors.js";

export type Origin = { script: string } | { src: string } | { lesson: string } | { link: string };

/** An origin whose script is at hand. */
export interface Start {
  script: string;
  lesson?: string;
  /** What a link's maker was looking at. */
  view?: string;
  digest?: string | null;
  mayDiffer?: boolean;
}

/** By `keyOf`. A figure asks before its engine has loaded, to know its height and its caption. */
const downloads = new Map<string, { start: Promise<Start>; script?: string }>();

const linkScripts = new Map<string, string>();

const keyOf = (origin: Origin): string => JSON.stringify(origin);

export function lessonName(typed: string): string {
  return typed.trim().toLowerCase();
}

/** Resolves when `knownScript` has its answer, if it ever will. A failure is told by `resolveOrigin`. */
export async function preload(origin: Origin): Promise<void> {
  if ("link" in origin) linkScripts.set(origin.link, await glanceAtLink(origin.link).catch(() => ""));
  else if (!("script" in origin)) await download(origin).catch(() => {});
}

/** The start of a link's script, unchecked. The engine reads the link properly. See docs/storage.md for its format. */
async function glanceAtLink(code: string): Promise<string> {
  const CHECKSUM_BYTES = 4;
  const letters = atob(code.slice("1.".length).replaceAll("-", "+").replaceAll("_", "/"));
  const packed = Uint8Array.from(letters.slice(CHECKSUM_BYTES), (letter) => letter.charCodeAt(0));
  const reader = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate-raw")).getReader();
  const { value } = await reader.read();
  await reader.cancel();
  return new TextDecoder().decode(value);
}

export function knownScript(origin: Origin): string {
  if ("link" in origin) return linkScripts.get(origin.link) ?? "";
  return "script" in origin ? origin.script : (downloads.get(keyOf(origin))?.script ?? "");
}

export async function resolveOrigin(origin: Origin, decodeLink: (code: string) => Start): Promise<Start> {
  if ("script" in origin) return origin;
  if ("link" in origin) return decodeLink(origin.link);
  return download(origin).catch((error: unknown) => {
    downloads.delete(keyOf(origin));
    throw error;
  });
}

function download(origin: { src: string } | { lesson: string }): Promise<Start> {
  const known = downloads.get(keyOf(origin));
  if (known) return known.start;
  const start = ("src" in origin ? fetchScript(origin.src) : loadLesson(origin.lesson)).then((loaded) => {
    downloads.set(keyOf(origin), { start, script: loaded.script });
    return loaded;
  });
  downloads.set(keyOf(origin), { start });
  return start;
}

async function fetchScript(src: string): Promise<Start> {
  let script: string;
  try {
    const response = await fetch(src);
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    script = await response.text();
  } catch (error) {
    throw new DOMException(
      `This figure's script could not be downloaded. (${src}: ${messageOf(error)})`,
      "NetworkError",
    );
  }
  // Many hosts answer for a missing file with their front page.
  if (/^\s*<(!doctype|html)/i.test(script)) throw new Error(`This figure's script is missing: ${src} is a web page.`);
  if (/[\0\ufffd]/.test(script)) throw new Error(`This figure's script is not text in UTF-8. Save ${src} as UTF-8.`);
  return { script };
}

async function loadLesson(typed: string): Promise<Start> {
  const lesson = lessons.find(({ name }) => name === lessonName(typed));
  if (!lesson)
    throw new Error(`There is no lesson "${typed}". Choose from: ${lessons.map(({ name }) => name).join(", ")}.`);
  try {
    return { script: (await lesson.load()).default, lesson: lesson.name };
  } catch {
    // Some browsers remember that a script failed to load.
    throw new DOMException("The lesson could not be downloaded. Try again, or reload the page.", "NetworkError");
  }
}
