import { setTimeout as sleep } from "node:timers/promises";

/** Tries until `test` gives something truthy, and returns that. After `ms` it returns what the last try gave. */
export async function waitFor(test, ms) {
  const deadline = Date.now() + ms;
  for (;;) {
    const isLastTry = Date.now() >= deadline;
    const result = await test();
    if (result || isLastTry) return result;
    await sleep(50);
  }
}

/** Fails if `promise` has not settled after `ms`. */
export function within(ms, promise) {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`There was no answer within ${ms / 1000} s.`)), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** Returns a function that runs tasks in the order given, no more than `limit` at a time. */
export function atMost(limit) {
  const waiting = [];
  let free = limit;
  return async (task) => {
    if (free > 0) free--;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await task();
    } finally {
      if (waiting.length > 0) waiting.shift()();
      else free++;
    }
  };
}
