// Brings the topic that a person has created, or the record that they have sent, into view.
import type { Outcome } from "../engine/types.js";
import type { Controls } from "./controls.js";
import { actions } from "./ui-state.js";

export function revealWhatWasMade(scene: Controls, outcome: Outcome): void {
  const [, verb, topic] = /^(produce|topic\s+create)\s+"?([\w.-]+)/i.exec(outcome.command) ?? [];
  if (!topic || outcome.kind !== "answer" || outcome.error) return;
  const { partition: index, offset, count } = outcome;
  if (verb?.toLowerCase() !== "produce") scene.dispatch(actions.reveal(topic, 0));
  else if (count === 1 && index !== null && offset !== null) {
    const partition = `${topic}-${index}`;
    scene.dispatch(
      actions.markSent({ partition, offset }),
      actions.moveWindow(partition, undefined),
      actions.reveal(topic, index),
    );
  }
}
