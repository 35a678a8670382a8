import { html, nothing, type TemplateResult } from "lit/html.js";
import type { ClusterScene } from "../cluster-scene.js";
import type { Line } from "../controls.js";
import type { Frame } from "../frame.js";
import { actions } from "../ui-state.js";
import { scroller } from "./widgets.js";

const MAX_LETTERS = 20_000;

export function consoleView({ scene }: Frame<ClusterScene>): TemplateResult {
  const line = ({ command, text, isError }: Line) => html`<div>
    <b>${command}</b><pre class=${isError ? "bad" : ""}>${text.length > MAX_LETTERS ? `${text.slice(0, MAX_LETTERS)}…` : text}</pre>
  </div>`;
  const endInput = (event: Event) => {
    // Escape would close the panel too.
    event.stopPropagation();
    scene.consoleProducer = undefined;
    scene.redraw();
  };
  const onKey = (event: KeyboardEvent) => {
    const input = event.target as HTMLTextAreaElement;
    // Tab moves on as usual when there is nothing to add.
    const common = event.key === "Tab" && !event.shiftKey ? commonStart(scene.ui.completions) : "";
    const isInterrupt = event.key === "Escape" || (event.ctrlKey && /^[cd]$/.test(event.key) && input.value === "");
    if (scene.consoleProducer && isInterrupt) endInput(event);
    else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) void submit(scene, input);
    else if (/^Arrow(Up|Down)$/.test(event.key) && !input.value.includes("\n"))
      recall(scene.transcript, input, event.key);
    else if (common.length > lastWord(input).length) complete(scene, input, common, scene.ui.completions.length === 1);
    else return;
    event.preventDefault();
  };
  const choose = (word: string) => (event: Event) => {
    const input = (event.target as Element).closest(".panel")?.querySelector("textarea");
    if (input) complete(scene, input, word, true);
  };
  const offers = scene.ui.completions.map(
    (word) => html`<button class="quiet" tabindex="-1" @click=${choose(word)}>${word}</button>`,
  );
  return html`${scroller("Console output", "transcript", scene.transcript.map(line))}
    ${offers.length > 0 ? html`<div class="completions" role="group" aria-label="Completions">${offers}</div>` : nothing}
    ${scene.consoleProducer ? html`<div class="row"><span class="hint">Each line is sent as a record.</span><button @click=${endInput}>Stop the producer</button></div>` : nothing}
    <textarea aria-label="Command" rows="1" placeholder=${scene.consoleProducer ? ">" : "Type a command or help, or paste settings"} autocapitalize="off" autocomplete="off"
      spellcheck="false" enterkeyhint="send" @keydown=${onKey} @input=${({ target }: Event) => suggest(scene, target as HTMLTextAreaElement)}></textarea>`;
}

function lastWord({ value }: HTMLTextAreaElement): string {
  return value.slice(Math.max(value.lastIndexOf(" "), value.lastIndexOf("\n")) + 1);
}

/** The words are sorted, so the first and the last differ the most. */
function commonStart(words: string[]): string {
  const [first = "", last = ""] = [words[0], words.at(-1)];
  const differs = [...first].findIndex((letter, at) => letter !== last[at]);
  return differs < 0 ? first : first.slice(0, differs);
}

async function suggest(scene: ClusterScene, input: HTMLTextAreaElement): Promise<void> {
  const { value } = input;
  const line = value.slice(value.lastIndexOf("\n") + 1).trimStart();
  const completions =
    line && !scene.consoleProducer && line.length < 1000 ? await scene.source.complete(line).catch(() => []) : [];
  if (input.value === value) scene.dispatch(actions.offerCompletions(completions));
}

function complete(scene: ClusterScene, input: HTMLTextAreaElement, word: string, isWhole: boolean): void {
  const head = input.value.slice(0, input.value.length - lastWord(input).length);
  input.value = head + word + (isWhole && !word.endsWith("=") ? " " : "");
  input.focus();
  void suggest(scene, input);
}

async function submit(scene: ClusterScene, input: HTMLTextAreaElement): Promise<void> {
  const typed = input.value;
  if (typed.trim() === "") return;
  // Whoever follows a tutorial opens a second terminal for the next of Kafka's commands.
  if (/^\W*\S*kafka-[a-z-]+\S* +--/.test(typed)) scene.consoleProducer = undefined;
  const script = scene.consoleProducer ? `${scene.consoleProducer}\n${typed.replace(/^>?/gm, ">")}` : typed;
  scene.dispatch(actions.offerCompletions([]));
  input.value = "";
  const isFine = await scene.runTyped(script);
  // A long script with a mistake in it comes back, to be mended.
  if (!isFine && typed.includes("\n") && input.value === "") input.value = typed;
}

function recall(transcript: Line[], input: HTMLTextAreaElement, key: string): void {
  const newestFirst = ["", ...new Set(transcript.map(({ command }) => command).reverse())];
  const at = Math.max(0, newestFirst.indexOf(input.value)) + (key === "ArrowUp" ? 1 : -1);
  input.value = newestFirst[at] ?? input.value;
}
