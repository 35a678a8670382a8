// What a reader does to a figure before its engine has loaded. It is carried out once the real controls are there.
import { plainText } from "../lesson/markup.js";

/** A placeholder's slider goes from 0 to this, whatever the real one's range. */
export const SLIDER_STEPS = 100;

/** `control` is the label of a slider, or of the choice that a button belongs to. */
type Press = { control?: string; button: string } | { control: string; position: number };

export class EarlyPresses {
  #waiting: Press[] = [];

  constructor(private readonly redraw: () => void) {}

  /** Each change of a control runs the script again, so only the last one counts. */
  add(press: Press): void {
    const others = this.#waiting.filter(({ control }) => control === undefined || control !== press.control);
    this.#waiting = [...others, press];
    this.redraw();
  }

  hasButton(label: string, control?: string): boolean {
    return this.#waiting.some((press) => "button" in press && press.button === label && press.control === control);
  }

  hasControl(label: string): boolean {
    return this.#waiting.some(({ control }) => control === label);
  }

  /** One for each drawing, since each may change what there is to press. */
  carryOutNext(root: ShadowRoot): void {
    const press = this.#waiting.shift();
    if (!press) return;
    const label = plainText(press.control ?? "");
    const control = [...root.querySelectorAll(".caption .control, .caption input")].find(
      (each) => each.getAttribute("aria-label") === label,
    );
    if ("button" in press) {
      const buttons =
        control?.querySelectorAll("button") ?? root.querySelectorAll<HTMLElement>(":is(.caption, .time) button");
      [...buttons].find((button) => button.textContent?.trim() === plainText(press.button))?.click();
    } else if (control instanceof HTMLInputElement) slide(control, press.position / SLIDER_STEPS);
    this.redraw();
  }
}

/** The browser rounds the value to the slider's step. */
function slide(slider: HTMLInputElement, share: number): void {
  const [min, max] = [Number(slider.min), Number(slider.max)];
  slider.valueAsNumber = min + share * (max - min);
  slider.dispatchEvent(new Event("input"));
}
