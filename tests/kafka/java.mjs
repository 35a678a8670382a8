import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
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
