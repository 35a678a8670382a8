// A figure is as high as what it shows, and moves the text below it as seldom as it can.

/** A figure keeps the place that was held for it, unless that would leave more than this empty. */
const MOST_SPARE = 36;
/** However small the window, the picture may have this much. Above a panel, the styles give it that in any case. */
const LEAST_PICTURE = 170;
/** A poster that is shown smaller than this was drawn for a wider page. */
const SHRUNK = 0.85;
/** These diagrams are shown whole. Other panels are lists, which scroll. */
const WHOLE_DIAGRAM = ".panel:is(.group, .keys, .index) > .drawing";
/** What a panel's padding adds to the height of its diagram. */
const AROUND_DIAGRAM = 14;

export class FigureHeight {
  /** The most that it has needed at this width, without a panel. So the controls stay where they are from page to page. */
  #tallest = { width: 0, height: 0 };
  /** Likewise for a diagram, whose lines of text come and go as the cluster runs. */
  #tallestDiagram = { width: 0, height: 0 };
  #reserved: number | undefined;
  /** While it stands in the place of a poster that has shrunk, it is as small as that. */
  #shrunk: { scale: number; height: number } | undefined;

  constructor(private readonly element: HTMLElement) {}

  /** Just before the placeholder gives way. */
  takePlace(): void {
    const { bottom, height } = this.element.getBoundingClientRect();
    const poster = this.element.querySelector("img");
    const scale = poster?.naturalWidth ? poster.clientWidth / poster.naturalWidth : 1;
    const wouldMoveText = bottom > 0 && bottom < innerHeight;
    // A sharp picture has several pixels for each of the page's, so only an SVG's own width tells its layout.
    const isDrawing = /^data:image\/svg|\.svg(\?|$)/.test(poster?.currentSrc ?? "");
    this.#reserved = height;
    this.#shrunk = isDrawing && scale > 0 && scale < SHRUNK && wouldMoveText ? { scale, height } : undefined;
  }

  /** The reader has touched it or scrolled past it, so it may take the room that it needs. */
  release(): boolean {
    const wasShrunk = this.#shrunk !== undefined;
    this.#shrunk = undefined;
    return wasShrunk;
  }

  /** The width to lay it out at. */
  get width(): number {
    return Math.round(this.element.clientWidth / (this.#shrunk?.scale ?? 1));
  }

  /** After each drawing. */
  fit(page: HTMLElement, leastPanelHeight: number): void {
    const { style } = page;
    const { scale = 1, height: heldHeight = 0 } = this.#shrunk ?? {};
    style.width = this.#shrunk ? `${this.width}px` : "";
    const panelHeight = Math.max(leastPanelHeight, this.#diagramHeight(page));
    style.setProperty("--panel", `${panelHeight}px`);
    style.scale = this.#shrunk ? String(scale) : "";
    style.marginBottom = this.#shrunk ? `${heldHeight - heldHeight / scale}px` : "";
    style.height = `${this.#shrunk ? heldHeight / scale : this.#wantedHeight(page, panelHeight)}px`;
  }

  #diagramHeight(page: HTMLElement): number {
    const diagram = page.querySelector(WHOLE_DIAGRAM);
    if (!diagram) return 0;
    const { width } = this;
    const earlier = this.#tallestDiagram.width === width ? this.#tallestDiagram.height : 0;
    this.#tallestDiagram = { width, height: Math.max(earlier, diagram.scrollHeight + AROUND_DIAGRAM) };
    return Math.min(this.#tallestDiagram.height, document.documentElement.clientHeight);
  }

  #wantedHeight(page: HTMLElement, panelHeight: number): number {
    const heightOf = (selector: string) =>
      [...page.querySelectorAll<HTMLElement>(selector)].reduce(
        (sum, part) => sum + Math.ceil(part.getBoundingClientRect().height),
        0,
      );
    const border = page.offsetHeight - page.clientHeight;
    const rest = border + heightOf(":scope > :is(.alert, .narration, .caption, .foot)");
    const panel = page.querySelector(".panel") ? 1 + panelHeight + heightOf(".detail > :not(.panel)") : 0;
    const whole = heightOf(".scene");
    // The words and their subject are on screen together.
    const room = Math.max(LEAST_PICTURE, document.documentElement.clientHeight - rest);
    const picture = Math.min(whole && panel ? Math.max(whole, LEAST_PICTURE) : whole, room);

    const { width } = this;
    const spare = (this.#reserved ?? 0) - (picture + rest + panel);
    const earlier = this.#tallest.width === width ? this.#tallest.height : 0;
    this.#tallest = {
      width,
      height: Math.max(earlier, picture + rest + (spare > 0 && spare <= MOST_SPARE ? spare : 0)),
    };
    this.#reserved = undefined;
    return this.#tallest.height + panel;
  }
}
