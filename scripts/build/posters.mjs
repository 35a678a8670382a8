// Draws a poster for each figure of the example post, with the command that an author would use.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../setup/shell.mjs";

/**
 * @param {string} dist
 * @param {string} script its path in `dist`
 * @param {number} width
 * @param {boolean} isInline
 */
function render(dist, script, width, isInline) {
  const path = script.replace(".scenario", `-${width}.svg`);
  const command = [join(dist, "node", "cli.js"), "render", join(dist, script)];
  run(process.execPath, [...command, "--width", String(width), "--out", join(dist, path)]);
  const svg = readFileSync(join(dist, path), "utf8");
  const [, height] = /<svg[^>]* height="(\d+)"/.exec(svg) ?? [];
  const [, title = ""] = /<title[^>]*>([^<]*)</.exec(svg) ?? [];
  const address = isInline ? `data:image/svg+xml,${encodeURIComponent(svg)}` : path;
  return { address, size: `width="${width}" height="${height}"`, alt: title.replaceAll('"', "&quot;") };
}

/** @param {string} dist */
export function addPosters(dist) {
  const post = readFileSync(join(dist, "post.html"), "utf8");
  const figure = /^( *)(<logarium-playground [^>]*src="([^"]+)"[^>]*>)/gm;
  const withPosters = post.replace(figure, (_, indent, tag, script, position) => {
    // The first poster comes with the text. As a file, it would wait its turn among the scripts.
    const isFirst = position === post.search(figure);
    const wide = render(dist, script, 680, isFirst);
    const narrow = render(dist, script, 362, isFirst);
    const lines = [
      tag,
      "  <picture>",
      `    <source media="(max-width: 520px)" srcset="${narrow.address}" ${narrow.size} />`,
      `    <img src="${wide.address}" ${wide.size} alt="${wide.alt}" />`,
      "  </picture>",
      "",
    ];
    return lines.map((line) => indent + line).join("\n");
  });
  writeFileSync(join(dist, "post.html"), withPosters);
}
