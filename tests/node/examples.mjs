// The examples in the README and the docs.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./helpers.mjs";

const pages = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
const blocks = pages
  .filter((page) => page.endsWith(".md"))
  .flatMap((page) => {
    const fences = readFileSync(join(root, page), "utf8").matchAll(/^( *)(`{3,})(\w*)\n(.*?)^\1\2$/gms);
    return [...fences].map(([, , , language, text]) => ({ page, language, text }));
  });

/** A block with no language is a script. Others may have one inside. */
export const SCRIPTS = blocks.flatMap(({ page, language, text }) => {
  const inner = /(?:<script type="text\/logarium">|```logarium)(.*?)(?:<\/script>|```)/s.exec(text)?.[1];
  const script = language === "" ? text : inner;
  return script ? [{ page, text: script }] : [];
});

export const NODE_PROGRAMS = blocks.filter(
  ({ language, text }) => language === "js" && text.includes('from "logarium"'),
);
