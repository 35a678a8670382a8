// The cluster's files on the host's disk. This is a stored format: see docs/storage.md.
//
// However the server ends, even with the host's loss of power, the folder opens at one whole moment. Each set of changes
// is appended to a journal and then made to the files, and neither is synced, which is what Kafka does with records.
// Opening puts the files back to where the journal began, and applies as much of the journal as survived.
//
// That needs the bytes that the files had when the journal began. So before a change destroys any of those, the journal
// is synced. Now and then a *checkpoint* syncs the files, and begins a new journal.
import * as fs from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { FolderLock } from "./folder-lock.js";
import { readInPieces, syncInBackground, syncNow, writeAt } from "./host-files.js";
import { type Change, Journal, readJournal, removeJournal } from "./journal.js";

const MANIFEST = "logarium.json";
const OF_A_NODE = /^(broker|controller)-\d+\/(?!(.*\/)?\.\.?(\/|$))/;
const READ_BYTES_AT_ONCE = 4 << 20;
/** As long as Linux leaves a page unwritten. */
const CHECKPOINT_AFTER_MS = 30_000;
const CHECKPOINT_AFTER_BYTES = 128 << 20;
/** If the disk is so slow that the journal gets this long, the clients wait for the checkpoint. */
const MAX_JOURNAL_BYTES = 512 << 20;
const SYNCS_AT_ONCE = 16;

const CAUSES: Record<string, string> = {
  ENOSPC: "Its disk is full",
  EDQUOT: "Its disk is full",
  EROFS: "It is read-only",
  EACCES: "It is read-only for this user",
  EPERM: "It is read-only for this user",
  ENOENT: "It is gone",
};

export class DataFolder {
  /** Called if a checkpoint fails in the background. */
  onFailure: (error: unknown) => void = () => {};
  readonly #sizes = new Map<string, number>();
  /** For each file, how many bytes at its start the journal could not put back. */
  #reliedOn = new Map<string, number>();
  /** The files and folders that have changed since they were last synced. */
  readonly #unsynced = new Set<string>();
  #syncing: string[] = [];
  #journal: Journal | undefined;
  #checkpoint: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  /** A write has failed, so the files may hold half a change. Only the journal can mend that. */
  #hasFailed = false;

  private constructor(
    private readonly path: string,
    private readonly lock: FolderLock,
  ) {}

  static async open(given: string): Promise<DataFolder> {
    try {
      fs.mkdirSync(resolve(given), { recursive: true });
      const path = fs.realpathSync(resolve(given));
      const names = fs.readdirSync(path).filter((name) => !/^(\.|lost\+found$)/.test(name));
      if (names.length > 0 && !names.some((name) => /^logarium\.(json|journal|lock)\b/.test(name))) {
        throw new Error(`${given} has files in it that are not Logarium's. Give a new or empty folder.`);
      }
      return new DataFolder(path, await FolderLock.take(path));
    } catch (error) {
      throw namingFolder(error, given);
    }
  }

  get ignoresCase(): boolean {
    return this.lock.ignoresCase;
  }

  /** Hands over each file in pieces, and at least one piece. Returns false if the folder is new. */
  read(onPiece: (path: string, bytes: Uint8Array) => void): boolean {
    this.#guard(() => this.#recover());
    const names = this.#listFiles();
    if (names.length === 0) return false;
    if (!names.includes(MANIFEST)) throw new Error(`${this.path} has lost its ${MANIFEST}. Nothing was changed.`);
    const piece = Buffer.allocUnsafe(READ_BYTES_AT_ONCE);
    this.#guard(() => {
      for (const name of names) {
        const size = readInPieces(join(this.path, name), piece, (bytes) => {
          this.lock.touch();
          onPiece(name, bytes);
        });
        this.#sizes.set(name, size);
      }
    });
    return true;
  }

  #listFiles(): string[] {
    const all = fs.readdirSync(this.path, { recursive: true, encoding: "utf8" });
    const names = all.map((name) => name.replaceAll(sep, "/"));
    return names.filter((name) => isOurs(name) && fs.lstatSync(join(this.path, name)).isFile());
  }

  #recover(): void {
    const left = readJournal(this.path);
    if (!left) return;
    // Two servers that start at once may each have taken the other's lock for a dead one.
    this.lock.check();
    // Those that are newer than the journal's start are made again by its entries, as far as those survived.
    for (const name of this.#listFiles()) if (left.listing?.has(name) === false) this.#apply([name, 0, null]);
    for (const change of left.changes) {
      this.lock.touch();
      const [name, position, bytes] = change;
      const size = fs.statSync(join(this.path, name), { throwIfNoEntry: false })?.size;
      const isInPlace = size === position && bytes?.length === 0;
      // A file that is too short was cut or deleted by a later entry, which has the last word.
      if (position <= (size ?? 0) && !isInPlace) this.#apply(change);
    }
    this.#syncFiles();
    removeJournal(this.path);
  }

  write(changes: Change[]): void {
    if (changes.length === 0) return;
    this.#guard(() => {
      this.lock.check();
      if (!this.#journal || this.#journal.size > MAX_JOURNAL_BYTES) this.#journal = this.#beginJournal();
      this.#journal.append(changes);
      const destructive = changes.filter(([name, position]) => position < (this.#reliedOn.get(name) ?? 0));
      if (destructive.length > 0) this.#journal.sync();
      for (const [name, position] of destructive) this.#reliedOn.set(name, position);
      for (const change of changes) this.#apply(change);
      if (this.#journal.size > CHECKPOINT_AFTER_BYTES) this.#startCheckpoint();
      else this.#timer ??= setTimeout(() => this.#startCheckpoint(), CHECKPOINT_AFTER_MS).unref();
    });
  }

  #apply([name, position, bytes]: Change): void {
    if (!isOurs(name)) throw new Error(`${JSON.stringify(name)} is not a file of a node.`);
    const path = join(this.path, name);
    if (!bytes || !this.#sizes.has(name)) {
      for (let folder = path; folder !== this.path; ) {
        folder = dirname(folder);
        this.#unsynced.add(folder);
      }
    }
    if (bytes) {
      if (position === 0) fs.mkdirSync(dirname(path), { recursive: true });
      writeAt(path, position, bytes);
      this.#sizes.set(name, position + bytes.length);
      this.#unsynced.add(path);
      return;
    }
    this.#sizes.delete(name);
    if (!fs.existsSync(path)) return;
    fs.rmSync(path);
    if (fs.readdirSync(dirname(path)).length === 0) fs.rmdirSync(dirname(path));
  }

  /** Most of the syncing happens in the background. Only what changes meanwhile holds the clients up. */
  #startCheckpoint(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#checkpoint ??= this.#syncFilesInBackground()
      .then(() => {
        if (this.#hasFailed) return;
        this.lock.check();
        this.#journal = this.#beginJournal();
      })
      .catch((error: unknown) => this.onFailure(this.#fail(error)))
      .finally(() => {
        this.#checkpoint = undefined;
      });
  }

  #beginJournal(): Journal {
    this.#syncFiles();
    this.#journal?.close();
    this.#journal = undefined;
    this.#reliedOn = new Map(this.#sizes);
    return Journal.begin(this.path, this.#sizes);
  }

  #syncFiles(): void {
    for (const path of [...this.#syncing, ...this.#unsynced]) syncNow(path);
    this.#unsynced.clear();
  }

  async #syncFilesInBackground(): Promise<void> {
    const paths = [...this.#unsynced];
    while (paths.length > 0) {
      this.#syncing = paths.splice(0, SYNCS_AT_ONCE);
      for (const path of this.#syncing) this.#unsynced.delete(path);
      await Promise.all(this.#syncing.map(syncInBackground));
    }
    this.#syncing = [];
  }

  #guard(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw this.#fail(error);
    }
  }

  #fail(error: unknown): unknown {
    this.#hasFailed = true;
    return namingFolder(error, this.path);
  }

  /** Leaves only the cluster's files, all synced. After a failure it leaves the journal too. */
  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#checkpoint;
    try {
      this.#journal?.close();
      if (this.#journal && !this.#hasFailed) {
        await this.#syncFilesInBackground();
        this.lock.check();
        removeJournal(this.path);
      }
    } catch (error) {
      throw this.#fail(error);
    } finally {
      this.lock.release();
    }
  }
}

function isOurs(name: string): boolean {
  return name === MANIFEST || OF_A_NODE.test(name);
}

/** The system's own message names a call, and perhaps no path at all. */
function namingFolder(error: unknown, folder: string): unknown {
  const { code, message } = error as NodeJS.ErrnoException;
  if (!code) return error;
  const cause = CAUSES[code] ? `${CAUSES[code]} (${code})` : message;
  return Object.assign(new Error(`The folder ${folder} cannot be used. ${cause}.`, { cause: error }), { code });
}
