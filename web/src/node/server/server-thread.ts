// The thread that a `Server` runs its cluster on.
import { parentPort, workerData } from "node:worker_threads";
import { useCompiledEngine } from "../../engine/load.js";
import type { Outcome } from "../../engine/types.js";
import { LiveCluster } from "./live-cluster.js";
import {
  type BlockingAnswer,
  type BlockingRequest,
  type FromThread,
  sentError,
  type ThreadData,
  type ToThread,
  Waiting,
} from "./thread-messages.js";

const { options, engine, answers, signal }: ThreadData = workerData;
const runs = new Map<number, AbortController>();
let unsubscribe: (() => void) | undefined;

const tell = (message: FromThread) => parentPort?.postMessage(message);

function release(state: number): void {
  Atomics.store(signal, 0, state);
  Atomics.notify(signal, 0);
}

async function run(cluster: LiveCluster, id: number, script: string): Promise<void> {
  const cancelling = new AbortController();
  runs.set(id, cancelling);
  const onOutcome = (outcome: Outcome) => tell({ kind: "outcome", id, outcome });
  try {
    await cluster.run(script, { signal: cancelling.signal, onOutcome });
    tell({ kind: "ran", id });
  } catch (error) {
    tell({ kind: "ran", id, error: sentError(cancelling.signal.aborted ? undefined : error) });
  }
  runs.delete(id);
}

function answer(cluster: LiveCluster, request: BlockingRequest): void {
  try {
    if (request.kind === "files") {
      const files = cluster.ask((engine) => engine.files(request.prefix));
      const buffers = [...files.values()].map(({ buffer }) => buffer);
      answers.postMessage({ files } satisfies BlockingAnswer, buffers);
    } else {
      unsubscribe?.();
      unsubscribe = request.isWanted
        ? cluster.subscribe((events) => tell({ kind: "events", events }), true)
        : undefined;
      answers.postMessage({} satisfies BlockingAnswer);
    }
  } catch (error) {
    answers.postMessage({ error: sentError(error) } satisfies BlockingAnswer);
  }
  release(Waiting.answered);
}

process.on("exit", () => release(Waiting.threadHasEnded));
useCompiledEngine(engine);
try {
  const cluster = await LiveCluster.start(options);
  cluster.onBrokers = () =>
    tell({ kind: "listening", brokers: cluster.brokers, controlPort: cluster.controlPort, ui: cluster.ui });
  cluster.onBrokers();
  parentPort?.on("message", (message: ToThread) => {
    if (message.kind === "run") void run(cluster, message.id, message.script);
    else if (message.kind === "cancel") runs.get(message.id)?.abort();
    else if (message.kind === "close") void cluster.close();
    else answer(cluster, message);
  });
  await cluster.closed;
  tell({ kind: "stopped" });
} catch (error) {
  tell({ kind: "stopped", error: sentError(error) });
}
