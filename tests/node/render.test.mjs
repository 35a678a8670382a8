import assert from "node:assert/strict";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { logarium, logariumInThread, root, scratch } from "./helpers.mjs";

const SCRIPT = `cluster brokers=1
topic create orders
produce orders keys=ann,bo count=3
say "Three **orders**. Each has an \`offset\`."
highlight record orders-0 1 "the second"
button "One more" produce orders
pause
produce orders key=cy
play 1h
say "A fourth."
`;

function svgOf(script, ...flags) {
  const { status, stdout, stderr } = logariumInThread(["render", "-", "--out", "-", ...flags], script);
  assert.deepEqual([status, stderr], [0, ""]);
  return stdout;
}

const textsOf = (svg) => [...svg.matchAll(/<text.*?<\/text>/g)].map(([text]) => text.replace(/<.*?>/g, ""));

function assertHas(svg, ...texts) {
  for (const text of texts)
    assert.ok(textsOf(svg).includes(text), `"${text}" is not among ${textsOf(svg).join(" | ")}`);
}

test("it writes a plain SVG, with the same bytes each time", (context) => {
  const folder = scratch(context);
  const [file, out] = [join(folder, "figure.scenario"), join(folder, "figure.svg")];
  writeFileSync(file, SCRIPT);
  const { status, stdout, stderr } = logarium(["render", file, "--out", out]);
  assert.deepEqual([status, stdout, stderr], [0, "", ""]);
  const svg = readFileSync(out, "utf8");
  assert.equal(svg, svgOf(SCRIPT));
  assert.match(svg, /^<svg xmlns="[^"]+" width="680" height="(\d+)" viewBox="0 0 680 \1"/);
  assert.match(svg, /<title>Three orders\.<\/title><desc>Three orders\. Each has an offset\.<\/desc>/);
  assertHas(svg, "orders-0", "ann", "2", "the second", "One more", "1 of 2", "Three orders. Each has an offset.");
  const tags = new Set([...svg.matchAll(/<(\w+)/g)].map(([, name]) => name));
  const plain = ["svg", "title", "desc", "g", "clipPath", "rect", "path", "circle", "polygon", "text", "tspan"];
  assert.deepEqual(
    [...tags].filter((name) => !plain.includes(name)),
    [],
  );
  for (const [, colour] of svg.matchAll(/ (?:fill|stroke)="(.*?)"/g)) assert.match(colour, /^(#[\da-f]{6}|none)$/);
  assert.doesNotMatch(svg, /NaN|undefined|Infinity|href|style=/);
});

test("it draws a later page, where a play has been a step", () => {
  const svg = svgOf(SCRIPT, "--page", "2");
  assertHas(svg, "A fourth.", "cy", "2 of 2");
  assert.ok(textsOf(svg).some((text) => text.startsWith("day 1, 01:00")));
  assert.doesNotMatch(svg, /the second|One more/);
});

test("--no-controls leaves out what can be pressed, and keeps the words", () => {
  const svg = svgOf(SCRIPT, "--no-controls", "--view", "log time");
  assertHas(svg, "orders-0", "Three orders. Each has an offset.");
  assert.doesNotMatch(svg, /One more|Next|Play|Reset/);
});

test("a first line gives the attributes, and flags outrank it", () => {
  const script = `# figure view="cluster" theme=dark page=2\n${SCRIPT}`;
  assert.equal(svgOf(script), svgOf(SCRIPT, "--view", "cluster", "--theme", "dark", "--page", "2"));
  assert.equal(svgOf(script, "--view", "log", "--theme", "light", "--page", "1"), svgOf(SCRIPT));
  assert.match(svgOf(script), /fill="#14181b"/);
});

test("--focus, --controls and --width are a figure's", () => {
  const svg = svgOf("topic create one\ntopic create two", "--focus", "two", "--controls", "jumps", "--width", "362");
  assert.match(svg, /^<svg [^>]*width="362"/);
  assertHas(svg, "two-0", "+1d");
  assert.doesNotMatch(svg, /one-0/);
});

test("a share link works as a file", () => {
  const link = readFileSync(join(root, "tests/fixtures/link-1.txt"), "utf8").trim();
  const { status, stdout } = logariumInThread([
    "render",
    link.includes("run=") ? link : `https://example.org/#run=${link}`,
    "--out",
    "-",
  ]);
  assert.equal(status, 0);
  assert.ok(textsOf(stdout).some((text) => /^\w+-0$/.test(text)));
});

test("a view with nothing to draw says so", () => {
  assertHas(svgOf(SCRIPT, "--view", "console"), "This view has nothing to draw in a picture.");
});

test("a script's text stays text", () => {
  const svg = svgOf(String.raw`cluster brokers=1
topic create orders
produce orders key="<b>&\"\u0001"
say "</text><script>alert(1)</script> & \uffff 日本語 🎉 ${"W".repeat(200)}"`);
  assert.doesNotMatch(svg.trimEnd(), /<script|<b>|[\p{Cc}\uffff]|&(?!amp;|lt;|gt;|quot;)/u);
  assert.match(svg, /&lt;script&gt;alert\(1\).*日本語 🎉/);
  assert.ok(textsOf(svg).filter((text) => text.includes("WWW")).length >= 5, "a long word is wrapped");
});

test("what is wrong is told, and nothing is written", (context) => {
  const folder = scratch(context);
  const out = join(folder, "figure.svg");
  const cases = [
    ["cluster brokers=1\nprodce orders", [], 2, /^-:2:1: /],
    [`${SCRIPT}kill broker-9`, ["--page", "2"], 2, /^-:11:\d+: /],
    [`${SCRIPT}expect ledger lost=7`, ["--page", "2"], 1, /^-:11:\d+: /],
    ["topic create orders\nexpect ledger lost=7", [], 1, /^-:2:\d+: /],
    [SCRIPT, ["--page", "3"], 2, /no page 3.* 2 pages/],
    ["topic create orders", ["--page", "2"], 2, /no page 2.* 1 page\./],
    [SCRIPT, ["--page", "0"], 2, /from 1/],
    [SCRIPT, ["--view", "logs"], 2, /"logs" is not a view/],
    [SCRIPT, ["--view", ""], 2, /needs a view/],
    [SCRIPT, ["--controls", "stop"], 2, /"stop" is not a control/],
    [SCRIPT, ["--width", "10"], 2, /from 240 to 4000/],
    [SCRIPT, ["--width", "wide"], 2, /--width takes a whole number/],
    [SCRIPT, ["--theme", "sepia"], 2, /not a theme/],
    [SCRIPT, ["--out", join(folder, "figure.png")], 2, /ends in \.svg/],
  ];
  for (const [script, flags, code, message] of cases) {
    const { status, stdout, stderr } = logariumInThread(["render", "-", "--out", out, ...flags], script);
    assert.match(stderr, message);
    assert.deepEqual([status, stdout, readdirSync(folder)], [code, "", []]);
  }
});

test("it never overwrites its input, under any name", (context) => {
  const folder = scratch(context);
  const [file, alias] = [join(folder, "script.svg"), join(folder, "alias.svg")];
  writeFileSync(file, SCRIPT);
  symlinkSync(file, alias);
  for (const out of [file, alias]) {
    const { status, stderr } = logariumInThread(["render", file, "--out", out]);
    assert.equal(status, 2);
    assert.match(stderr, /would overwrite/);
  }
  assert.equal(readFileSync(file, "utf8"), SCRIPT);
});
