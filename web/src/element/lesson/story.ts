// What a script has put before its reader: words, controls, a question and a task. It is plain data, made of outcomes.
import type { Control, Outcome } from "../../engine/types.js";

export type OutcomeOf<Kind extends Outcome["kind"]> = Extract<Outcome, { kind: Kind }>;

export interface Story {
  caption: string;
  /** From the page that declares them on. */
  controls: Control[];
  /** The choice whose runs stand side by side. */
  compared: string | undefined;
  buttons: Pick<OutcomeOf<"button">, "label" | "runs">[];
  question: Pick<OutcomeOf<"question">, "text" | "answers" | "correct"> | undefined;
  goals: Pick<OutcomeOf<"goal">, "label" | "check">[];
  hints: Pick<OutcomeOf<"hint">, "text" | "runs" | "sets">[];
}

/** These belong to one page. */
const NO_OFFERS = { buttons: [], question: undefined, goals: [], hints: [] };

export const NO_STORY: Story = { caption: "", controls: [], compared: undefined, ...NO_OFFERS };

export function onNewPage(story: Story): Story {
  return { ...story, ...NO_OFFERS };
}

/** Nothing, if the outcome is no part of a story. */
export function withOutcome(story: Story, outcome: Outcome): Story | undefined {
  switch (outcome.kind) {
    case "caption":
      return { ...story, caption: outcome.text };
    case "button":
      return { ...story, buttons: [...story.buttons.filter(({ label }) => label !== outcome.label), outcome] };
    case "control":
      return { ...story, controls: [...story.controls.filter(({ name }) => name !== outcome.name), outcome] };
    case "compare":
      return { ...story, compared: outcome.name ?? undefined };
    case "question":
      return { ...story, question: outcome };
    case "goal":
      return { ...story, goals: [...story.goals, outcome] };
    case "hint":
      return { ...story, hints: [...story.hints, outcome] };
    default:
      return undefined;
  }
}
