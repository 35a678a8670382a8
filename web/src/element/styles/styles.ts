import base from "./base.css";
import bytes from "./bytes.css";
import cards from "./cards.css";
import clients from "./clients.css";
import diagrams from "./diagrams.css";
import guide from "./guide.css";
import layout from "./layout.css";
import log from "./log.css";
import motion from "./motion.css";
import operations from "./operations.css";
import panels from "./panels.css";
import scene from "./scene.css";
import stage from "./stage.css";
import time from "./time.css";
import trace from "./trace.css";
import transactions from "./transactions.css";

let sheet: CSSStyleSheet | undefined;

export function styleText(): string {
  return [
    base,
    layout,
    stage,
    log,
    transactions,
    clients,
    motion,
    panels,
    diagrams,
    operations,
    bytes,
    trace,
    time,
    cards,
    scene,
    guide,
  ].join("\n");
}

/** One constructed sheet for every element. Unlike a <style> tag, a strict Content-Security-Policy allows it. */
export function styles(): CSSStyleSheet {
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(styleText());
  }
  return sheet;
}
