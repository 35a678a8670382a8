// A script that makes a figure of what a scene shows.

import type { Story } from "../element/lesson/story.js";
import type { Scene } from "../element/scene.js";
import { quoted } from "../element/words.js";
import type { HighlightTarget } from "../engine/types.js";

/** A label is known by its quotes. */
const label = (text: string): string => (quoted(text) === text ? `"${text}"` : quoted(text));
const inOneLine = (script: string): string => script.replaceAll("\n", " then ");

function highlightLine({ kind, name, offsets, other, label: text }: HighlightTarget): string {
  const [first, last] = offsets ?? [];
  const words = [
    kind,
    name && quoted(name),
    first === last ? first : `${first}..${last}`,
    other && (kind === "group" ? other : `on=${other}`),
    text && label(text),
  ];
  return `highlight ${words.filter((word) => word || word === 0).join(" ")}`;
}

/** What is selected is pointed at. Of the panels, only the bytes of a selected record or segment belong to the figure. */
function selectionLines({ ui: { subject, panel }, inspection }: Scene): string[] {
  if (!subject || subject.kind === "link") return [];
  const { kind, name, offset } = subject;
  const offsets: HighlightTarget["offsets"] = offset === undefined ? null : [offset, offset];
  const highlight = highlightLine({ kind, name, offsets, other: null, label: "" });
  if (panel !== "bytes" || !inspection?.node) return [highlight];
  const place = kind === "record" ? ` offset=${offset}` : "";
  return [highlight, `view bytes ${inspection.node} ${quoted(subject.path ?? inspection.spot.path)}${place}`];
}

function offerLines({ buttons, question, goals, hints }: Story): string[] {
  const answer = question?.correct == null ? "" : ` answer=${label(question.correct)}`;
  const solution = ({ runs, sets }: Story["hints"][number]) => (runs && !sets ? ` ${inOneLine(runs)}` : "");
  return [
    ...buttons.map((button) => `button ${label(button.label)} ${inOneLine(button.runs)}`),
    ...(question ? [`ask ${[question.text, ...question.answers].map(label).join(" ")}${answer}`] : []),
    ...goals.map((goal) => `goal ${label(goal.label)} ${goal.check.slice("expect ".length)}`),
    ...hints.map((hint) => `hint ${label(hint.text)}${solution(hint)}`),
  ];
}

/** A script that the scene still follows is given as it was written. Otherwise it is the commands that led here. */
export function scriptOfScene(scene: Scene): string {
  const { scriptPages, ui, engine, story, sharedCaption } = scene;
  if (scriptPages.isFollowed && !scene.isGreeting && !scene.travel.isInPast) {
    const selection = scriptPages.number > 1 ? [] : selectionLines(scene);
    const written = scriptPages.scriptWith().replace(/^[ \t]+/gm, "");
    const [firstPage = "", ...laterPages] = written.split(/^(?=pause\b)/im);
    return [firstPage.trim(), ...selection, laterPages.join("")].join("\n").trim();
  }
  const hasFollowers = ui.arrangement !== "broker" && (ui.showsFollowers || ui.expanded.size > 0);
  const laterPages = scriptPages.rest.split("\n").filter(Boolean);
  return [
    engine.script(),
    ...(ui.layers ? [`layers ${ui.layers.join(" ") || "none"}`] : []),
    ...(hasFollowers ? ["view replicas"] : []),
    ...(sharedCaption ? [`say ${label(sharedCaption)}`] : []),
    ...ui.highlights.map(highlightLine),
    ...selectionLines(scene),
    ...offerLines(story),
    ...(laterPages.length > 0 ? ["pause", ...laterPages] : []),
  ].join("\n");
}
