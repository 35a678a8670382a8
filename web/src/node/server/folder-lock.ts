// Keeps a second server out of a folder, whether it is in another process, another thread or another container.
//
// Node has no file locks, so the lock is a file that says who holds it. Where that is a process that can be seen from
// here, the answer is certain at once. Any other holder proves that it is alive by touching the file.
import * as fs from "node:fs";
import { hostname, uptime } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const LOCK = "logarium.lock";
const TOUCH_EVERY_MS = 500;
/** A lock that has not been touched for this long is a dead server's. */
const LEASE_MS = 10_000;
const PID_NAMESPACE = "/proc/self/ns/pid";

interface Holder {
  pid: number;
  /** Where that id has its meaning. */
  place: string;
  /** The holder keeps the lock open under this descriptor, which all threads of its process share. */
  descriptor?: number;
}

export class FolderLock {
  readonly #toucher = setInterval(() => this.touch(), TOUCH_EVERY_MS).unref();

  private constructor(
    private readonly folder: string,
    private readonly descriptor: number,
  ) {}

  static async take(folder: string): Promise<FolderLock> {
    const path = join(folder, LOCK);
    const refusal = new Error(`Another server is using ${folder}. If none is running, delete ${LOCK} there.`);
    if (fs.existsSync(path)) {
      if (await isHeld(path)) throw refusal;
      fs.rmSync(path, { force: true });
    }
    let lock: FolderLock;
    try {
      lock = new FolderLock(folder, fs.openSync(path, "wx"));
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === "EEXIST" ? refusal : error;
    }
    const holder: Holder = { pid: process.pid, place: thisPlace(), descriptor: lock.descriptor };
    try {
      fs.writeSync(lock.descriptor, JSON.stringify(holder));
    } catch (error) {
      lock.release();
      throw error;
    }
    return lock;
  }

  /** Whether the folder's disk takes two names that differ only by case for one. */
  get ignoresCase(): boolean {
    return fs.existsSync(join(this.folder, LOCK.toUpperCase()));
  }

  /** Call it before each write. A server that was paused for longer than the lease may have lost the folder. */
  check(): void {
    fs.accessSync(this.folder);
    if (!isOpenAs(this.descriptor, join(this.folder, LOCK))) {
      throw new Error(`This server has lost its lock on ${this.folder}, perhaps to another. It wrote nothing more.`);
    }
  }

  /** A timer does this, but not while the thread is busy. So long work calls it too. */
  touch(): void {
    try {
      fs.futimesSync(this.descriptor, new Date(), new Date());
    } catch {
      // The next write meets the same trouble, and reports it.
    }
  }

  release(): void {
    clearInterval(this.#toucher);
    const path = join(this.folder, LOCK);
    const isStillOurs = isOpenAs(this.descriptor, path);
    fs.closeSync(this.descriptor);
    if (isStillOurs) fs.rmSync(path);
  }
}

/** Each container numbers its own processes. */
function thisPlace(): string {
  return `${hostname()} ${fs.existsSync(PID_NAMESPACE) ? fs.readlinkSync(PID_NAMESPACE) : ""}`;
}

async function isHeld(path: string): Promise<boolean> {
  const touchedAt = fs.statSync(path).mtimeMs;
  const bootedAt = Date.now() - 1000 * uptime();
  const holder = readHolder(path);
  // After the machine has restarted, the same id is some other process's.
  if (holder?.place === thisPlace() && touchedAt > bootedAt) {
    if (holder.pid === process.pid) return isOpenAs(holder.descriptor, path);
    if (!isRunning(holder.pid)) return false;
    // The id may be another process's by now, or the folder a copy. Linux can tell: it shows each process's open files.
    if (holder.descriptor === undefined || !fs.existsSync(PID_NAMESPACE)) return true;
    try {
      const open = fs.statSync(`/proc/${holder.pid}/fd/${holder.descriptor}`, { bigint: true, throwIfNoEntry: false });
      return open !== undefined && isSameFile(open, path);
    } catch {
      // It is another user's, or has ended and not been reaped. The lease decides.
    }
  }
  const leaseEndsAt = Math.min(touchedAt, Date.now()) + LEASE_MS;
  while (Date.now() < leaseEndsAt) {
    await sleep(TOUCH_EVERY_MS / 5);
    const now = fs.statSync(path, { throwIfNoEntry: false });
    if (now?.mtimeMs !== touchedAt) return now !== undefined;
  }
  return false;
}

/** Nothing, if the file is still being written or did not survive a loss of power. */
function readHolder(path: string): Holder | undefined {
  try {
    const content: Holder | number = JSON.parse(fs.readFileSync(path, "utf8"));
    // In format 1 it holds only the id.
    return typeof content === "number" ? { pid: content, place: thisPlace() } : content;
  } catch {
    return undefined;
  }
}

function isOpenAs(descriptor: number | undefined, path: string): boolean {
  if (descriptor === undefined) return false;
  try {
    return isSameFile(fs.fstatSync(descriptor, { bigint: true }), path);
  } catch {
    return false;
  }
}

function isSameFile(open: fs.BigIntStats, path: string): boolean {
  const named = fs.statSync(path, { bigint: true });
  return open.ino === named.ino && open.dev === named.dev;
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
