// One figure, in each of the forms in which it can be put on another page.
import type { Picture } from "../picture/index.js";

/** A window narrower than this gets the narrow poster. */
const PHONE_WIDTH = 520;

export interface Figure {
  script: string;
  /** Those that are not empty. */
  attributes: [name: string, value: string][];
  /** A link's code for the script. */
  code: string;
  /** Where dist/ is served from. */
  site: URL;
}

export interface Posters {
  wide: Picture;
  narrow: Picture;
}

function inHtml(text: string): string {
  // Braces too, since site generators read `{{` and `{%`.
  return text.replace(/[&<>"{}\n]/g, (letter) => `&#${letter.charCodeAt(0)};`);
}

export function dataAddress({ svg }: Picture): string {
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

const library = ({ site }: Figure): string => `<script type="module" src="${inHtml(`${site}logarium.js`)}"></script>`;

function posterLines({ wide, narrow }: Posters): string[] {
  const size = ({ width, height }: Picture) => `width="${width}" height="${height}"`;
  return [
    "<picture>",
    `  <source media="(max-width: ${PHONE_WIDTH}px)" ${size(narrow)} srcset="${dataAddress(narrow)}">`,
    `  <img alt="${inHtml(wide.alt)}" ${size(wide)} style="display:block;max-width:100%;height:auto" src="${dataAddress(wide)}">`,
    "</picture>",
  ];
}

/** It has no blank line, which would end the tag in Markdown. */
export function tagOf(figure: Figure, posters: Posters | undefined): string {
  // Such text could end the script early, or be read by a site generator. As a link, the script holds none.
  const needsLink = /<\/script|<!--|\{[{%]/i.test(figure.script);
  const attributes = [...figure.attributes, ["style", "display:block"], ...(needsLink ? [["link", figure.code]] : [])];
  const lines = figure.script.split("\n").filter((line) => line.trim() !== "");
  const script = ['<script type="text/logarium">', ...lines.map((line) => `  ${line}`), "</script>"];
  const content = [...(needsLink ? [] : script), ...(posters ? posterLines(posters) : [])];
  return [
    library(figure),
    `<logarium-playground ${attributes.map(([name, value = ""]) => `${name}="${inHtml(value)}"`).join(" ")}>`,
    ...content.map((line) => `  ${line}`),
    "</logarium-playground>",
  ].join("\n");
}

export function linkOf({ site, attributes, code }: Figure): string {
  return `${site}embed.html?${new URLSearchParams(attributes)}#run=${code}`;
}

export function frameOf(figure: Figure, height: number): string {
  const style = `width:100%;height:${height}px;border:0`;
  return `<iframe title="A live Kafka cluster" src="${inHtml(linkOf(figure))}" loading="lazy" style="${style}"></iframe>`;
}

export function fenceOf(figure: Figure): string {
  const attributes = figure.attributes.map(([name, value]) => `${name}="${value.replaceAll('"', "")}"`).join(" ");
  return [library(figure), "", "```logarium", `# figure ${attributes}`, figure.script, "```"].join("\n");
}
