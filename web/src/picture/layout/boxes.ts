// From a tree of elements to a tree of boxes, each with its style.
import { type ChildNode, type Element, isTag, isText } from "domhandler";
import { DomUtils } from "htmlparser2";
import type { Pseudo, Sheet } from "../css/sheet.js";
import type { Declaration } from "../css/shorthands.js";
import { Style } from "../css/style.js";
import { find } from "../tree.js";
import { Box, greatest } from "./box.js";
import { widthOf } from "./font.js";

/** `containerWidths` are those that an earlier layout gave the containers, in the order of the markup. */
export function boxesOf(root: Element, sheet: Sheet, width: number, containerWidths: number[]): Box {
  const widthsToCome = [...containerWidths];

  const generated = (element: Element, pseudo: Pseudo, parent: Style, containerWidth: number): Box[] => {
    const declarations = sheet.declarationsOf(element, pseudo, containerWidth);
    if (declarations.length === 0) return [];
    const style = new Style(parent, declarations, containerWidth);
    const [, quoted, attribute = ""] = /^(?:"(.*?)"|attr\((.*?)\))/.exec(style.get("content")) ?? [];
    const text = quoted === undefined ? element.attribs[attribute] : unescaped(quoted);
    return text === undefined || style.get("display") === "none" ? [] : [new Box(style, text ? [text] : [])];
  };

  const boxesOfNode = (node: ChildNode, parent: Style | undefined, containerWidth: number): (Box | string)[] => {
    if (isText(node)) return [node.data];
    if (!isTag(node)) return [];
    const style = new Style(
      parent,
      [...impliedBy(node, parent), ...sheet.declarationsOf(node, undefined, containerWidth)],
      containerWidth,
    );
    if (style.get("display") === "none") return [];
    const inner = isContainer(style) ? (widthsToCome.shift() ?? containerWidth) : containerWidth;
    const content = [
      ...generated(node, "before", style, inner),
      ...fieldText(node, style),
      ...shownChildren(node).flatMap((child) => boxesOfNode(child, style, inner)),
      ...generated(node, "after", style, inner),
    ];
    return style.get("display") === "contents" ? content : [new Box(style, grouped(style, content), node)];
  };

  return boxesOfNode(root, undefined, width)[0] as Box;
}

export function isContainer(style: Style): boolean {
  return style.get("container-type") !== "";
}

function unescaped(text: string): string {
  return text.replace(/\\([\da-f]+) ?/gi, (_, code: string) => String.fromCodePoint(Number.parseInt(code, 16)));
}

function impliedBy(element: Element, parent: Style | undefined): Declaration[] {
  // A list of options is as wide as its longest.
  if (element.name === "option" && parent) {
    const widths = DomUtils.getSiblings(element).map((option) => widthOf(DomUtils.textContent(option).trim(), parent));
    return [["width", `${greatest(widths)}px`]];
  }
  if (element.name !== "table") return [];
  // A table has a column for each head. Its last takes the room that is left.
  return [["grid-template-columns", `repeat(${find(element, "th").length - 1},auto) minmax(30%,1fr)`]];
}

function fieldText({ name, attribs }: Element, style: Style): (Box | string)[] {
  if (name !== "input" || attribs.type === "range" || attribs.type === "checkbox") return [];
  if (attribs.value) return [attribs.value];
  return [new Box(new Style(style, [["color", "var(--soft)"]]), [attribs.placeholder || " "])];
}

function shownChildren(element: Element): ChildNode[] {
  if (element.name !== "select") return element.children;
  const options = find(element, "option");
  return [options.find(({ attribs }) => "selected" in attribs) ?? options[0] ?? []].flat();
}

/** Where boxes are stacked or placed, the text between them goes into boxes of its own. */
function grouped(style: Style, content: (Box | string)[]): (Box | string)[] {
  const placesItems = /flex|grid/.test(style.get("display"));
  const isLoose = (each: Box | string) =>
    typeof each === "string" || (!placesItems && each.isInLine && !each.isAbsolute);
  if (!placesItems && content.every((each) => isLoose(each) || (each as Box).isAbsolute)) return content;
  const groups: (Box | (Box | string)[])[] = [];
  for (const each of content) {
    const last = groups.at(-1);
    if (!isLoose(each)) groups.push(each as Box);
    else if (Array.isArray(last)) last.push(each);
    else groups.push([each]);
  }
  return groups.flatMap((group) => {
    if (group instanceof Box) return [group];
    const isBlank = group.every((each) => typeof each === "string" && each.trim() === "");
    return isBlank ? [] : [new Box(new Style(style, [["display", "block"]]), group)];
  });
}
