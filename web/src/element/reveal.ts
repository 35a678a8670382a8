// Brings the topic that a person has created, or the record that they have sent, into view.
import type { Answer, ScriptContents } from "../engine/types.js";
import type { Controls } from "./controls.js";
import { actions } from "./ui-state.js";

export function revealWhatWasMade(scene: Controls, { creates, producesTo }: ScriptContents, answer: Answer): void {
  const { partition: index, offset, count, error } = answer;
  if (error) return;
  if (creates) scene.dispatch(actions.reveal(creates, 0));
  if (!producesTo || count !== 1 || index === null || offset === null) return;
  const partition = `${producesTo}-${index}`;
  scene.dispatch(
    actions.markSent({ partition, offset }),
    actions.moveWindow(partition, undefined),
    actions.reveal(producesTo, index),
  );
}
