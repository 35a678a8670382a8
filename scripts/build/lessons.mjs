// The list of lessons that the page imports as "all:lessons". A lesson's script is loaded when it is opened.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../setup/shell.mjs";

/** A lesson's name is its file's, after the number that orders it. Its title is its first line. */
export function readLessons() {
  return ["course", "incidents"].flatMap((part) =>
    readdirSync(join(root, "web", "lessons", part))
      .sort()
      .map((file) => {
        const script = readFileSync(join(root, "web", "lessons", part, file), "utf8");
        const name = file.replace(/^\d+-|\.scenario$/g, "");
        return { name, part, title: script.slice(2, script.indexOf("\n")), script };
      }),
  );
}

function listAsCode() {
  const entries = readLessons().map(({ script, ...lesson }) => {
    return `{ ...${JSON.stringify(lesson)}, load: () => import("./lesson-${lesson.name}.js") }`;
  });
  return `export default [${entries}];`;
}

/** @type {import("esbuild").Plugin} */
export const lessonList = {
  name: "lessons",
  setup(bundler) {
    bundler.onResolve({ filter: /^all:lessons$/ }, ({ path }) => ({ path, namespace: "lessons" }));
    bundler.onLoad({ filter: /./, namespace: "lessons" }, () => ({ contents: listAsCode() }));
  },
};
