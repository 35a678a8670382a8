// Style sheets as a list of rules, and which of them apply to an element.
import { compile as compileSelector } from "css-select";
import { isTraversal, parse as parseSelector, type Selector } from "css-what";
import type { AnyNode, Element } from "domhandler";
import { compile as parseCss, type Element as Statement } from "stylis";
import type { Declaration } from "./shorthands.js";

export type Pseudo = "before" | "after";

interface Rule {
  matches(element: Element): boolean;
  pseudo: string | undefined;
  /** Of two rules, the one with the higher rank wins. */
  rank: number;
  /** The container queries that it stands in. */
  conditions: string[];
  declarations: Declaration[];
}

const PSEUDO = /::?(before|after)$/;
const RANK_OF_SPECIFICITY = 10_000;
const RANK_OF_SHEET = 1e9;

export class Sheet {
  /** By the class or tag that an element must have, so that few rules are tried on each. */
  readonly #rules = new Map<string, Rule[]>();
  #count = 0;

  /** Any rule of `authors` outranks those of `browsers`. */
  constructor(browsers: string, authors: string) {
    this.#add(parseCss(browsers), [], 0);
    this.#add(parseCss(authors), [], RANK_OF_SHEET);
  }

  /** The one that wins comes last. */
  declarationsOf(element: Element, pseudo: Pseudo | undefined, containerWidth: number): Declaration[] {
    const classes = new Set(element.attribs.class?.match(/\S+/g));
    const rules = ["", element.name, ...[...classes].map((name) => `.${name}`)]
      .flatMap((key) => this.#rules.get(key) ?? [])
      .filter((rule) => rule.pseudo === pseudo && rule.conditions.every((each) => holds(each, containerWidth)))
      .filter((rule) => rule.matches(element))
      .sort((one, other) => one.rank - other.rank);
    const own = pseudo || !element.attribs.style ? [] : declarationsIn(parseCss(`${element.attribs.style};`));
    return [...rules.flatMap(({ declarations }) => declarations), ...own];
  }

  /** Media queries are left out: a picture has no pointer, no motion and no window. */
  #add(statements: Statement[], conditions: string[], baseRank: number): void {
    for (const { type, value, props, children } of statements) {
      if (typeof children === "string") continue;
      if (type === "@container") this.#add(children, [...conditions, value], baseRank);
      if (type !== "rule") continue;
      for (const selector of [props].flat()) {
        const plain = selector.replace(PSEUDO, "");
        const matches = matcherOf(plain);
        if (!matches) continue;
        const [tokens = []] = parseSelector(plain);
        const rule = {
          matches,
          pseudo: PSEUDO.exec(selector)?.[1],
          rank: baseRank + RANK_OF_SPECIFICITY * specificityOf(tokens) + this.#count++,
          conditions,
          declarations: declarationsIn(children),
        };
        for (const key of keysOf(tokens)) this.#rules.set(key, [...(this.#rules.get(key) ?? []), rule]);
      }
    }
  }
}

/** Nothing, for what only a browser has, such as `:host` or `::marker`. A browser, too, drops a selector that it does not know. */
function matcherOf(selector: string): Rule["matches"] | undefined {
  try {
    return compileSelector<AnyNode, Element>(selector, { cacheResults: false });
  } catch {
    return undefined;
  }
}

function declarationsIn(statements: Statement[]): Declaration[] {
  return statements.filter(({ type }) => type === "decl").map(({ props, children }) => [`${props}`, `${children}`]);
}

function holds(condition: string, width: number): boolean {
  const [, sign, limit] = /width\s*(<|>=)\s*(\d+)px/.exec(condition) ?? [];
  return sign === "<" ? width < Number(limit) : width >= Number(limit);
}

/** An element that matches has one of these. Every element has "". */
function keysOf(tokens: Selector[]): string[] {
  const subject = tokens.slice(tokens.findLastIndex(isTraversal) + 1);
  for (const token of subject.toReversed()) {
    if (token.type === "attribute" && token.name === "class") return [`.${token.value}`];
    if (token.type === "tag") return [token.name];
    if (token.type === "pseudo" && token.name === "is" && Array.isArray(token.data)) return token.data.flatMap(keysOf);
  }
  return [""];
}

function specificityOf(tokens: Selector[]): number {
  const weightOf = (token: Selector): number => {
    if (token.type === "tag") return 1;
    if (token.type === "attribute") return 100;
    if (token.type !== "pseudo" || token.name === "where") return 0;
    return Array.isArray(token.data) ? Math.max(...token.data.map(specificityOf)) : 100;
  };
  return tokens.reduce((sum, token) => sum + weightOf(token), 0);
}
