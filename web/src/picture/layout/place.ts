// The last step of a layout: each box gets its place in the picture, and those that take no room are laid out.
import type { Rectangle } from "../../element/motion/geometry.js";
import { lengthOf } from "../css/values.js";
import type { Box } from "./box.js";
import { layOut, widthIn } from "./layout.js";

export function layOutPicture(root: Box, width: number): void {
  layOut(root, width);
  // The live figure has a height in whole pixels.
  layOut(root, width, Math.ceil(root.height));
  settle(root, root);
}

export function insideBorder(box: Box): Rectangle {
  const [left, top] = [box.border("left"), box.border("top")];
  const [width, height] = [box.width - left - box.border("right"), box.height - top - box.border("bottom")];
  return { x: box.x + left, y: box.y + top, width, height };
}

/** `box` has its place already. `outerFrame` is the nearest box around it that has a `position`. */
function settle(box: Box, outerFrame: Box): void {
  const frame = /relative|absolute|sticky/.test(box.style.get("position")) ? box : outerFrame;
  box.shift(box.x, box.y);
  settleChildren(box, frame);
}

function settleChildren(box: Box, frame: Box): void {
  for (const child of box.children) {
    if (child.isAbsolute) placeAbsolute(child, box, insideBorder(frame));
    if (child.isText) settleChildren(child, frame);
    else settle(child, frame);
  }
}

function placeAbsolute(box: Box, parent: Box, frame: Rectangle): void {
  const { style } = box;
  const [left, right] = [style.length("left", frame.width), style.length("right", frame.width)];
  const [top, bottom] = [style.length("top", frame.height), style.length("bottom", frame.height)];
  const room = frame.width - (left ?? 0) - (right ?? 0);
  const width = style.length("width", frame.width) ?? widthIn(box, room, left !== undefined && right !== undefined);
  const between = top === undefined || bottom === undefined ? undefined : frame.height - top - bottom;
  layOut(box, Math.max(0, width), style.length("height", frame.height) ?? between);
  // With neither side given, it stays where its parent's content begins.
  const x = left ?? (right === undefined ? parent.x + parent.inset("left") - frame.x : room - box.width);
  const y =
    top ?? (bottom === undefined ? parent.y + parent.inset("top") - frame.y : frame.height - bottom - box.height);
  const [across, down] = style.get("translate").split(" ");
  box.x = frame.x + x + box.margin("left") + (lengthOf(across, box.width) ?? 0);
  box.y = frame.y + y + box.margin("top") + (lengthOf(down, box.height) ?? 0);
}
