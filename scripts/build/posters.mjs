// Draws a poster for each figure of the example post, with the command that an author would use.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { stop } from "../setup/shell.mjs";

/**
 * @param {string} dist
 * @param {string} script its path in `dist`
 * @param {number} width
 * @param {boolean} isInline
 */
async function poster(dist, script, width, isInline) {
  const path = script.replace(".scenario", `-${width}.svg`);
  const { render } = await import(pathToFileURL(join(dist, "node", "render.js")).href);
  const exitCode = await render([join(dist, script), "--width", String(width), "--out", join(dist, path)]);
  if (exitCode !== 0) stop(`${script} could not be drawn.`);
  const svg = readFileSync(join(dist, path), "utf8");
  const [, height] = /<svg[^>]* height="(\d+)"/.exec(svg) ?? [];
  const [, title = ""] = /<title[^>]*>([^<]*)</.exec(svg) ?? [];
  const address = isInline ? `data:image/svg+xml,${encodeURIComponent(svg)}` : path;
  return { address, size: `width="${width}" height="${height}"`, alt: title.replaceAll('"', "&quot;") };
}

/** @param {string} dist */
export async function addPosters(dist) {
  const post = readFileSync(join(dist, "post.html"), "utf8");
  const openingTags = /^( *)(<logarium-playground [^>]*src="([^"]+)"[^>]*>)/gm;
  const figures = [...post.matchAll(openingTags)];
  /** @type {string[]} */
  const withPosters = [];
  for (const [number, [, indent = "", tag, script = ""]] of figures.entries()) {
    // The first poster comes with the text. As a file, it would wait its turn among the scripts.
    const isFirst = number === 0;
    const wide = await poster(dist, script, 680, isFirst);
    const narrow = await poster(dist, script, 362, isFirst);
    const lines = [
      tag,
      "  <picture>",
      `    <source media="(max-width: 520px)" srcset="${narrow.address}" ${narrow.size} />`,
      `    <img src="${wide.address}" ${wide.size} alt="${wide.alt}" />`,
      "  </picture>",
      "",
    ];
    withPosters.push(lines.map((line) => indent + line).join("\n"));
  }
  writeFileSync(
    join(dist, "post.html"),
    post.replace(openingTags, () => withPosters.shift() ?? ""),
  );
}
