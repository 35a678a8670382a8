// Small things for dealing with errors.

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : "";
}

/** Stops waiting when the signal says so. The work itself goes on. */
export async function unlessAborted(work: Promise<unknown>, signal?: AbortSignal): Promise<void> {
  await new Promise((resolve, reject) => {
    signal?.addEventListener("abort", resolve);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", resolve));
    if (signal?.aborted) resolve(undefined);
  });
  signal?.throwIfAborted();
}
