// Compiles the Java half of the runner into the per-user cache, and makes its JVMs quick to start.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { kafkaJars } from "../../../scripts/setup/kafka.mjs";
import { cache } from "../../../scripts/setup/shell.mjs";
import { program } from "../java.mjs";
import { Host } from "./host.mjs";

const sourceFolder = fileURLToPath(new URL("java", import.meta.url));
const sources = readdirSync(sourceFolder).map((name) => join(sourceFolder, name));
const kafka = join(kafkaJars, "*");

export class Jvm {
  /** `rehearse` is given a Jvm, and must make its shared host do what hosts do. */
  static async prepare(rehearse) {
    const hash = createHash("sha256").update(kafkaJars + (await program("java", ["--version"])));
    for (const source of sources) hash.update(readFileSync(source));
    const folder = join(cache, "scenario-runner", hash.digest("hex").slice(0, 16));
    const [jar, archive] = [join(folder, "runner.jar"), join(folder, "classes.jsa")];
    if (!existsSync(jar)) await compile(folder, jar);
    if (!existsSync(archive)) await archiveClasses(jar, archive, rehearse);
    return new Jvm(jar, `-XX:SharedArchiveFile=${archive}`);
  }

  #shared;

  constructor(jar, archiveOption) {
    const quickToStart = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", archiveOption];
    this.options = [...quickToStart, "-cp", [jar, kafka].join(delimiter)];
  }

  /** One JVM, which is soon warm, holds every node and client that gets no signal, in all scenarios at once. */
  get shared() {
    if (!this.#shared?.isRunning) this.#shared = new Host([...this.options, "-Xms512m", "-Xmn256m", "-Xmx2g"]);
    return this.#shared;
  }

  newHost() {
    return new Host([...this.options, "-Xms128m", "-Xmx512m"]);
  }

  close() {
    return this.#shared?.end();
  }
}

async function compile(folder, jar) {
  mkdirSync(folder, { recursive: true });
  const scratch = mkdtempSync(join(folder, "compiling-"));
  const [classes, unfinished] = [join(scratch, "classes"), join(scratch, "runner.jar")];
  await program("javac", ["-proc:none", "--release", "17", "-cp", kafka, "-d", classes, ...sources]);
  await program("jar", ["--create", "--file", unfinished, "-C", classes, "."]);
  renameSync(unfinished, jar);
  rmSync(scratch, { recursive: true });
}

/** A JVM can save the classes that it has loaded. Later ones map that archive, and start sooner. */
async function archiveClasses(jar, archive, rehearse) {
  const unfinished = `${archive}.${process.pid}`;
  const jvm = new Jvm(jar, `-XX:ArchiveClassesAtExit=${unfinished}`);
  try {
    await rehearse(jvm);
    await jvm.shared.end("SIGTERM");
  } finally {
    await jvm.close();
  }
  // Not every JVM can make one. It then starts more slowly.
  if (existsSync(unfinished)) renameSync(unfinished, archive);
}
