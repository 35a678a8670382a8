// The cluster's files on the host's disk. This is a stored format: see docs/storage.md.
//
// Each set of changes goes to a journal first, so however the process ends, the folder holds one whole moment.
import * as fs from "node:fs";
import { dirname, join, resolve, sep } from "node:path";

/** The file keeps what it has before `position`, and then has `bytes`. Without bytes it is deleted. */
export type Change = [path: string, position: number, bytes: Uint8Array | null];

const [MANIFEST, JOURNAL, LOCK] = ["logarium.json", "logarium.journal", "logarium.lock"];
const OF_A_NODE = /^(broker|controller)-\d+\/(?!(.*\/)?\.\.?(\/|$))/;

/** The folders that this process has open. Its own id in a lock may be that of a dead process before it. */
const opened = new Set<string>();

export class DataFolder {
  readonly #path: string;

  constructor(path: string) {
    fs.mkdirSync(resolve(path), { recursive: true });
    this.#path = fs.realpathSync(resolve(path));
    const names = fs.readdirSync(this.#path).filter((name) => !/^(\.|lost\+found$)/.test(name));
    if (names.length > 0 && !names.some((name) => /^logarium\.(json|journal|lock)\b/.test(name))) {
      throw new Error(`${path} has files in it that are not Logarium's. Give a new or empty folder.`);
    }
    this.#lock();
  }

  #lock(): void {
    const [lock, own] = [join(this.#path, LOCK), join(this.#path, `${LOCK}.${process.pid}`)];
    const holder = fs.existsSync(lock) ? Number(fs.readFileSync(lock, "utf8")) : 0;
    const refusal = new Error(`Another server is using ${this.#path}. If none is running, delete ${LOCK} there.`);
    if (holder === process.pid ? opened.has(this.#path) : isRunning(holder)) throw refusal;
    if (holder) fs.rmSync(lock, { force: true });
    // A link appears whole or not at all, and fails if another server was quicker.
    fs.writeFileSync(own, String(process.pid));
    try {
      fs.linkSync(own, lock);
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === "EEXIST" ? refusal : error;
    } finally {
      fs.rmSync(own);
    }
    opened.add(this.#path);
  }

  /** Nothing, if it is new. */
  read(): Map<string, Uint8Array> | undefined {
    const journal = join(this.#path, JOURNAL);
    if (fs.existsSync(journal)) this.#apply(parseJournal(fs.readFileSync(journal)));
    const all = fs
      .readdirSync(this.#path, { recursive: true, encoding: "utf8" })
      .map((path) => path.replaceAll(sep, "/"));
    const paths = all.filter((path) => isOurs(path) && fs.lstatSync(join(this.#path, path)).isFile());
    if (paths.length === 0) return undefined;
    if (!paths.includes(MANIFEST)) throw new Error(`${this.#path} has lost its ${MANIFEST}. Nothing was changed.`);
    return new Map(paths.map((path) => [path, fs.readFileSync(join(this.#path, path))]));
  }

  write(changes: Change[]): void {
    if (changes.length === 0) return;
    const list = changes.map(([path, position, bytes]) => [path, position, bytes?.length ?? null]);
    const draft = join(this.#path, `${JOURNAL}.new`);
    writeAt(draft, 0, [
      Buffer.from(`${JSON.stringify(list)}\n`),
      ...changes.flatMap(([, , bytes]) => (bytes ? [bytes] : [])),
    ]);
    fs.renameSync(draft, join(this.#path, JOURNAL));
    this.#apply(changes);
  }

  #apply(changes: Change[]): void {
    for (const [name, position, bytes] of changes) {
      if (!isOurs(name)) throw new Error(`${JSON.stringify(name)} is not a file of a node.`);
      const path = join(this.#path, name);
      if (bytes && position === 0) fs.mkdirSync(dirname(path), { recursive: true });
      if (bytes) writeAt(path, position, [bytes]);
      else if (fs.existsSync(path)) {
        fs.rmSync(path);
        if (fs.readdirSync(dirname(path)).length === 0) fs.rmdirSync(dirname(path));
      }
    }
    fs.rmSync(join(this.#path, JOURNAL));
  }

  close(): void {
    if (opened.delete(this.#path)) fs.rmSync(join(this.#path, LOCK), { force: true });
  }
}

function isOurs(path: string): boolean {
  return path === MANIFEST || OF_A_NODE.test(path);
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

function writeAt(path: string, position: number, parts: Uint8Array[]): void {
  const file = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT);
  try {
    let end = position;
    for (const part of parts) {
      for (let done = 0; done < part.length; ) done += fs.writeSync(file, part, done, part.length - done, end + done);
      end += part.length;
    }
    fs.ftruncateSync(file, end);
  } finally {
    fs.closeSync(file);
  }
}

function parseJournal(journal: Buffer): Change[] {
  let end = journal.indexOf("\n") + 1;
  const list: [string, number, number | null][] = JSON.parse(journal.toString("utf8", 0, end));
  return list.map(([path, position, length]) => {
    end += length ?? 0;
    if (end > journal.length) throw new Error(`${JOURNAL} is cut short. Nothing was changed.`);
    return [path, position, length === null ? null : journal.subarray(end - length, end)];
  });
}
