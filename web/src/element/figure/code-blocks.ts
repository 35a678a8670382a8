// Turns a Markdown page's fenced `logarium` blocks into figures.

/** As plain Markdown, Prism, Shiki, Hugo and Jekyll mark a block's language. */
const BLOCKS =
  'pre:has(> code.language-logarium), pre.language-logarium, pre[data-language="logarium"], .language-logarium pre';
const ATTRIBUTES = ["id", "view", "focus", "controls", "theme", "page", "autoplay"];

/** Most Markdown drops what follows a fence's language, so a first line `# figure view="log time"` has the attributes. */
export function attributesIn(script: string): [name: string, value: string][] {
  const [, line = ""] = /^\s*#[ \t]*figure\b(.*)/i.exec(script) ?? [];
  const given = [...line.matchAll(/([\w-]+)(?:\s*=\s*(?:["“]([^"”]*)["”]|(\S+)))?/g)];
  return given
    .map(([, name = "", quoted, plain]): [string, string] => [name.toLowerCase(), quoted ?? plain ?? ""])
    .filter(([name]) => ATTRIBUTES.includes(name));
}

/** It runs by itself when the page has loaded. Call it again for blocks that come later, as after a router has moved on. */
export function figuresFromCodeBlocks(root: ParentNode = document): void {
  for (const block of root.querySelectorAll<HTMLElement>(BLOCKS)) {
    if (block.closest("logarium-playground") || block.style.display === "none") continue;
    // Some highlighters end a line with <br>, which has no text.
    const copy = block.cloneNode(true) as HTMLElement;
    for (const lineBreak of copy.querySelectorAll("br")) lineBreak.replaceWith("\n");
    const script = copy.textContent ?? "";
    const figure = document.createElement("logarium-playground");
    figure.setAttribute("view", "log");
    for (const [name, value] of attributesIn(script)) figure.setAttribute(name, value);
    figure.append(Object.assign(document.createElement("script"), { type: "text/logarium", textContent: script }));
    figure.style.marginBlock = "1em";
    // A framework that owns the block expects to find it again.
    block.style.display = "none";
    block.after(figure);
  }
}
