// How fast the cluster's time can play, as a share of real time.

/** Slow enough to watch a message cross the network in its one millisecond. */
export const SLOW_MOTION = 1 / 500;

export const SPEEDS = [SLOW_MOTION, 0.1, 1, 10, 100];

export function prefersReducedMotion(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}
