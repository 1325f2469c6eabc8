// A loopback proxy that delays and counts requests. It runs in a worker thread, since the caller's thread may
// be blocked. Bytes are forwarded unchanged, so the Host header and the signatures stay valid. Clients must
// send no request bodies, and must await each response.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

const PROXY_SOURCE = String.raw`
const net = require('node:net');
const { parentPort, workerData: { port, delayMs, bytesPerSecond, counts } } = require('node:worker_threads');
const server = net.createServer({ noDelay: true }, (client) => {
  let [dueTimeMs, isDraining, isThrottled] = [0, false, false];
  const resumeUpstream = () => isDraining || isThrottled || upstream.resume();
  const forwardChunk = (length, buffer) => {
    Atomics.add(counts, 1, BigInt(length));
    isDraining = !client.write(buffer.subarray(0, length));
    dueTimeMs = Math.max(dueTimeMs, performance.now() - 10) + (1000 * length) / bytesPerSecond;
    const throttleMs = dueTimeMs - performance.now();
    isThrottled = throttleMs > 2;
    if (isThrottled) setTimeout(() => ((isThrottled = false), resumeUpstream()), throttleMs);
    return !isDraining && !isThrottled;
  };
  const onread = { buffer: () => Buffer.allocUnsafe(256 * 1024), callback: forwardChunk };
  const upstream = net.connect({ port, host: '127.0.0.1', noDelay: true, onread });
  client.on('drain', () => ((isDraining = false), resumeUpstream()));
  client.on('data', (chunk) => {
    if (/^(?:GET|HEAD) /.test(chunk.toString('latin1', 0, 5))) Atomics.add(counts, 0, 1n);
    setTimeout(() => upstream.write(chunk), delayMs);
  });
  client.on('error', () => {}).on('close', () => upstream.destroy());
  upstream.on('error', () => {}).on('close', () => client.end());
});
server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`;

/** Starts a proxy to `target`. The `bytesPerSecond` limit applies to each connection separately. */
export async function startProxy(target: string, { delayMs = 0, bytesPerSecond = Infinity } = {}) {
  const counts = new BigInt64Array(new SharedArrayBuffer(16));
  const workerData = { port: Number(new URL(target).port), delayMs, bytesPerSecond, counts };
  const thread = new Worker(PROXY_SOURCE, { eval: true, workerData, execArgv: [] });
  const [port] = await once(thread, 'message');
  thread.unref();
  return {
    endpoint: `http://127.0.0.1:${port}`,
    /**
     * Returns the counts since the previous call, and resets them. `bytes` counts responses, including their
     * headers.
     */
    takeCounts: () => ({
      requests: Number(Atomics.exchange(counts, 0, 0n)),
      bytes: Number(Atomics.exchange(counts, 1, 0n)),
    }),
    stop: () => thread.terminate(),
  };
}
