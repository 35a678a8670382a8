import { html, type TemplateResult } from "lit/html.js";
import type { Line } from "../scene.js";
import type { Frame } from "./page.js";
import { scroller } from "./widgets.js";

const MAX_LETTERS = 20_000;

export function consoleView(frame: Frame): TemplateResult {
  const { scene } = frame;
  const line = ({ command, text, isError }: Line) => html`<div>
    <b>${command}</b><pre class=${isError ? "bad" : ""}>${text.length > MAX_LETTERS ? `${text.slice(0, MAX_LETTERS)}…` : text}</pre>
  </div>`;
  const onKey = (event: KeyboardEvent) => {
    const input = event.target as HTMLTextAreaElement;
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) void submit(frame, input);
    else if (/^Arrow(Up|Down)$/.test(event.key) && !input.value.includes("\n"))
      recall(scene.transcript, input, event.key);
    else return;
    event.preventDefault();
  };
  return html`${scroller("Console output", "transcript", scene.transcript.map(line))}
    <textarea aria-label="Command" rows="1" placeholder="Type a command, or help" autocapitalize="off" autocomplete="off"
      spellcheck="false" enterkeyhint="send" @keydown=${onKey}></textarea>`;
}

async function submit({ scene, restart }: Frame, input: HTMLTextAreaElement): Promise<void> {
  const script = input.value;
  if (script.trim() === "") return;
  if (scene.engine.hasCluster() && scene.workspace.driver.bindings.startsCluster(script)) {
    const body = () => html`<p>This script starts a cluster of its own. Running it discards the one that is here.</p>
      <button class="danger" @click=${() => restart(script)}>Discard and run the script</button>`;
    return scene.show({ card: { anchor: input, title: "Start over?", body } });
  }
  input.value = "";
  // A long script with a mistake in it comes back, to be mended.
  if (!(await scene.run(script)) && script.includes("\n") && input.value === "") input.value = script;
}

function recall(transcript: Line[], input: HTMLTextAreaElement, key: string): void {
  const newestFirst = ["", ...new Set(transcript.map(({ command }) => command).reverse())];
  const at = Math.max(0, newestFirst.indexOf(input.value)) + (key === "ArrowUp" ? 1 : -1);
  input.value = newestFirst[at] ?? input.value;
}
