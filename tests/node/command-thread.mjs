// Runs the command's own script again and again in one thread, which compiles the engine only once.
// A thread has its own `process.argv`, streams and exit code, so the command cannot tell.
import { Readable, Writable } from "node:stream";
import { workerData } from "node:worker_threads";

const { cli, port, finished } = workerData;
let runs = 0;

function keeping(chunks) {
  return new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
}

port.on("message", async ({ args, input = "" }) => {
  const [stdout, stderr] = [[], []];
  const streams = { stdin: Readable.from([Buffer.from(input)]), stdout: keeping(stdout), stderr: keeping(stderr) };
  for (const [name, value] of Object.entries(streams))
    Object.defineProperty(process, name, { value, configurable: true });
  process.argv = [process.execPath, cli, ...args];
  process.exitCode = undefined;
  // Under a new address the script runs again, and the modules that it imports do not.
  await import(`${cli}?run=${runs++}`).catch((error) => streams.stderr.write(error.stack));
  for (const output of [streams.stdout, streams.stderr]) await new Promise((flushed) => output.end(flushed));
  const [status, textOf] = [process.exitCode, (chunks) => Buffer.concat(chunks).toString()];
  port.postMessage({ status, stdout: textOf(stdout), stderr: textOf(stderr) });
  Atomics.store(finished, 0, 1);
  Atomics.notify(finished, 0);
});
