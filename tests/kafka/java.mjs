import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { kafkaJars } from "../../scripts/setup/kafka.mjs";

export const JAVA_OPTIONS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", join(kafkaJars, "*")];

/** What one of Kafka's tools prints, on both streams. */
export function tool(name, args, input) {
  const main = name.includes(".") ? name : `org.apache.kafka.tools.${name}`;
  const options = { input, encoding: "utf8", maxBuffer: 1 << 28, timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync("java", [...JAVA_OPTIONS, main, ...args], options);
  assert.equal(status, 0, stdout + stderr);
  return stdout + stderr.replace(/^SLF4J.*\n/gm, "");
}

/** Like `tool`, for when this process must go on serving meanwhile. It gives only standard output. */
export function toolBeside(name, args, input = "") {
  return program("java", [...JAVA_OPTIONS, `org.apache.kafka.tools.${name}`, ...args], input);
}

export async function program(name, args, input = "") {
  const running = promisify(execFile)(name, args, { timeout: 120_000, maxBuffer: 1 << 28 });
  running.child.stdin.on("error", () => {}).end(input);
  return (await running).stdout;
}

/** Of a table whose cells a tool has set apart with tabs, each as an object by the headings. */
export function tableRows(text) {
  const lines = text.split("\n").filter((line) => line.includes("\t"));
  const [headings, ...rows] = lines.map((line) => line.trim().split(/\s*\t\s*/));
  return rows.map((cells) => Object.fromEntries(headings.map((heading, at) => [heading, cells[at]])));
}
