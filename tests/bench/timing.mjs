import { readFileSync } from "node:fs";
import bind from "../../web/engine/bind.js";

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const short = (number) => Number(number.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 5 });

/** In milliseconds. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(rounds, measure) {
  const figures = [];
  while (figures.length < rounds) figures.push(await measure());
  return median(figures);
}

const module = new WebAssembly.Module(readFileSync(new URL("../../dist/node/logarium.wasm", import.meta.url)));

/** An instance of the module that ships for Node, without the library around it. */
export async function instance() {
  const bindings = bind();
  const { memory } = await bindings.default({ module_or_path: module });
  return { ...bindings, memory };
}

export function drive(engine) {
  while (true) {
    const { done, failure } = engine.resume(500);
    if (failure) throw new Error(failure.message);
    if (done) return engine;
  }
}

export function run(engine, script) {
  engine.submit(script, false);
  return drive(engine);
}
