import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { crc32, deflateRawSync } from "node:zlib";
import { cli, logarium, logariumInThread, scratch } from "./helpers.mjs";

test("files run one after another on one cluster", (context) => {
  const first = join(scratch(context), "first.scenario");
  writeFileSync(first, 'topic create t\nproduce t value=hello\nsay "Sent."\npause');
  const { status, stdout } = logariumInThread(["run", first, "-"], "fetch t-0 offset=0");
  assert.equal(status, 0);
  assert.match(stdout, /Written to t-0 at offset 0\.\nSent\.\n[\s\S]*value="hello"/);
});

test("a failed expect exits with 1, and bad input with 2", () => {
  const missed = logarium(["run", "-"], "topic create t\nexpect topic t records=1");
  assert.deepEqual([missed.status, missed.stderr], [1, "-:2:1: Expected records=1, but it is 0.\n"]);
  const mistyped = logarium(["run", "-"], "topic create t\n  prodce t");
  assert.deepEqual([mistyped.status, mistyped.stdout], [2, ""]);
  assert.match(mistyped.stderr, /^-:2:3: "prodce" is not a command\. Did you mean "produce"\?/);
  for (const args of [[], ["ran"], ["run"], ["run", "missing"], ["run", "-", "--seed", "x"], ["run", "-", "--sed=1"]]) {
    const { status, stderr } = logariumInThread(args, "");
    assert.equal(status, 2, args.join(" "));
    assert.doesNotMatch(stderr, /^$|\n {4}at /);
  }
});

test("--json prints a line for each command, and no control character", () => {
  const { stdout } = logariumInThread(
    ["run", "--json", "-"],
    'topic create t\nproduce t key=hex:ff value="\\u009b2J"\nfetch t-0 offset=0',
  );
  const [{ key, value }] = JSON.parse(stdout.trim().split("\n")[2]).records;
  assert.deepEqual([key, value], [{ base64: "/w==" }, "\u009b2J"]);
  assert.doesNotMatch(stdout, /\u009b/);
});

test("--export writes each node's files, the same for the same seed, and overwrites nothing", (context) => {
  const folder = scratch(context);
  const exported = (name, seed) =>
    logariumInThread(
      ["run", "-", "--seed", seed, "--export", join(folder, name)],
      "topic create t\nproduce t value=hello",
    );
  const read = (name, file) => readFileSync(join(folder, name, "broker-1/t-0", file), "latin1");
  assert.deepEqual(
    [exported("a", "5"), exported("b", "5"), exported("c", "6"), exported("a", "6")].map((run) => run.status),
    [0, 0, 0, 2],
  );
  assert.match(read("a", "00000000000000000000.log"), /hello/);
  assert.equal(read("a", "partition.metadata"), read("b", "partition.metadata"));
  assert.notEqual(read("a", "partition.metadata"), read("c", "partition.metadata"));
});

test("a script from PowerShell means the same", () => {
  const script = "\ufefftopic create t\r\nproduce t value=é\r\nexpect record t-0 0 value=é\r\n";
  for (const bytes of [Buffer.from(script), Buffer.from(script, "utf16le"), Buffer.from(script, "utf16le").swap16()]) {
    assert.match(logariumInThread(["run", "-"], bytes).stdout, /As expected/);
  }
  for (const encoding of ["latin1", "utf16le"]) {
    assert.match(logariumInThread(["run", "-"], Buffer.from(script.slice(1), encoding)).stderr, /Save it as UTF-8/);
  }
});

test("a link says what differs from its maker's result, and nothing if that is the same", () => {
  const linkTo = (count) => {
    // Links hold such digests, so every later engine must compute this one.
    const digest =
      '{"topics":[{"name":"t","count":2,"records":1293028983,"offsets":901675050,"leaders":1447292810}],"groups":[]}';
    const text = `# engine 00000000\n# view {}\n# digest ${digest}\ntopic create t\nproduce t count=${count}`;
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(text));
    return `#run=1.${Buffer.concat([checksum, deflateRawSync(text)]).toString("base64url")}`;
  };
  assert.equal(logariumInThread(["run", linkTo(2)]).stderr, "");
  assert.match(logariumInThread(["run", linkTo(3)]).stderr, /another result.* The topic t has 3 records, and had 2\./);
});

test("a long command shows its progress on a terminal, and nowhere else", () => {
  const stderrOf = (isTerminal) => {
    // Each look at the clock takes 50 ms, so that a short run counts as long.
    const setup = `let ms = 0; performance.now = () => (ms += 50); process.stderr.isTTY = ${isTerminal};`;
    const args = ["--import", `data:text/javascript,${encodeURIComponent(setup)}`, cli, "run", "-"];
    return spawnSync(process.execPath, args, { input: "cluster\nstep 10s exact", encoding: "utf8" }).stderr;
  };
  const shown = stderrOf(true);
  assert.match(shown, /[1-9] s simulated in \d+ s/);
  assert.ok(shown.endsWith("\x1b[1G\x1b[0K"), "the line is wiped at the end");
  assert.equal(stderrOf(false), "");
});
