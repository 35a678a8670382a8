// Apache Kafka itself, which the tests hold Logarium to. Maven fetches its jars into the per-user cache.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cache, installFromCondaForge, installWithApt, output, root, run, stop, useCached, which } from "./shell.mjs";

export const kafkaJars = join(cache, "kafka-4.3.1");
const POM = "tests/kafka/pom.xml";

/**
 * A runtime alone will not do, since the scenario runner is compiled.
 * @returns {boolean}
 */
function hasJdk() {
  const version = (/** @type {string} */ name) => Number(/\d+/.exec(output(name, ["--version"]) ?? "")?.[0]);
  return version("java") >= 17 && version("javac") >= 17 && version("jar") >= 17;
}

export function ensureKafka() {
  if (!hasJdk() && !useCached("java", "javac") && !installFromCondaForge("java", ["openjdk=21"])) {
    stop("Install a JDK, 17 or later.");
  }
  // It holds the list that was fetched, so a jar that is added to the list is fetched too.
  const done = join(kafkaJars, "complete");
  const wanted = readFileSync(join(root, POM), "utf8");
  if (existsSync(done) && readFileSync(done, "utf8") === wanted) return;
  if (!which("mvn") && !useCached("maven", "mvn") && !installFromCondaForge("maven", ["maven"])) stop("Install Maven.");
  console.error(`Fetching Apache Kafka into ${kafkaJars}`);
  run("mvn", ["-q", "-B", "-f", POM, "dependency:copy-dependencies", `-DoutputDirectory=${kafkaJars}`]);
  writeFileSync(done, wanted);
}

export function ensureKcat() {
  if (which("kcat") || installWithApt(["kcat"])) return;
  stop(`Install kcat: ${process.platform === "darwin" ? "brew install kcat" : "sudo apt-get install kcat"}`);
}
