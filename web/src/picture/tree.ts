// Turns the page's own templates into a tree of elements, with no DOM.
import { selectAll } from "css-select";
import { type AnyNode, type ChildNode, type Element, isTag } from "domhandler";
import { DomUtils, parseDocument } from "htmlparser2";
import { getDirectiveClass, isTemplateResult } from "lit/directive-helpers.js";
import { nothing } from "lit/html.js";
import { asXml } from "./xml.js";

/** The end of a template's text, where a value is a whole attribute, a property or a listener. */
const BINDING = /\s([@.?]?)([\w-]+)=$/;

export function nodesOf(template: unknown): ChildNode[] {
  return parseDocument(markupOf(template), { recognizeSelfClosing: true }).children;
}

export function append(parent: Element, template: unknown): Element[] {
  const nodes = [...nodesOf(template)];
  for (const node of nodes) DomUtils.appendChild(parent, node);
  return nodes.filter(isTag);
}

export function find(within: Element, selector: string): Element[] {
  // As in querySelectorAll, a selector may also name what is around `within`.
  return selectAll<AnyNode, Element>(selector, within, { relativeSelector: false });
}

function markupOf(given: unknown): string {
  const value = undirected(given);
  if (value === nothing || value === null || value === undefined) return "";
  if (Array.isArray(value)) return value.map(markupOf).join("");
  if (!isTemplateResult(value) || !("strings" in value)) return asXml(String(value));
  let isInTag = false;
  const pieces = value.strings.map((text, at) => {
    if (/[<>]/.test(text)) isInTag = text.lastIndexOf("<") > text.lastIndexOf(">");
    const binding = isInTag ? BINDING.exec(text) : null;
    if (!binding) return text + markupOf(value.values[at]);
    const [, kind = "", name = ""] = binding;
    return text.slice(0, binding.index) + attribute(kind, name, undirected(value.values[at]));
  });
  return pieces.join("");
}

/** A property is written as the attribute of its name. */
function attribute(kind: string, name: string, value: unknown): string {
  const isFlag = kind === "?" || (kind === "." && typeof value === "boolean");
  if (kind === "@" || value === nothing || (isFlag && !value)) return "";
  return ` ${name}="${markupOf(value)}"`;
}

/** A directive such as `repeat` has a `render` for where there is no DOM to update. */
function undirected(value: unknown): unknown {
  const directive = getDirectiveClass(value);
  if (!directive) return value;
  const { values } = value as { values: unknown[] };
  return undirected(Object.create(directive.prototype).render(...values));
}
