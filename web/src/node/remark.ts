// A remark plugin that turns fenced `logarium` blocks into figures while a site is built. A site that React takes over
// needs it, since React does not expect the page to have changed since the server wrote it.
import { attributesIn } from "../element/figure/code-blocks.js";

/** As much of a Markdown syntax tree's node as is used here. */
interface MarkdownNode {
  type: string;
  lang?: string | null | undefined;
  meta?: string | null | undefined;
  value?: string | undefined;
  children?: MarkdownNode[] | undefined;
  data?: unknown;
}

function asFigure({ value = "", meta }: MarkdownNode): MarkdownNode {
  const attributes = [["view", "log"], ...attributesIn(value), ...attributesIn(`# figure ${meta ?? ""}`)];
  // It could end the script's tag. Only quoted text can hold it, and there it may be escaped.
  const text = value.replace(/<(?=\/?script|!--)/gi, "\\u003c");
  const script = {
    type: "element",
    tagName: "script",
    properties: { type: "text/logarium" },
    children: [{ type: "text", value: text }],
  };
  return {
    type: "paragraph",
    children: [],
    data: { hName: "logarium-playground", hProperties: Object.fromEntries(attributes), hChildren: [script] },
  };
}

function replaceBlocks(parent: MarkdownNode): void {
  for (const [at, node] of parent.children?.entries() ?? []) {
    if (node.type === "code" && node.lang === "logarium") parent.children?.splice(at, 1, asFigure(node));
    else replaceBlocks(node);
  }
}

export default function remarkLogarium(): (tree: MarkdownNode) => void {
  return replaceBlocks;
}
