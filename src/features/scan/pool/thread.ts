// The entry point of a worker thread, which reads a built-in format.
import { parentPort, workerData } from 'node:worker_threads';
import { loadTranslationFile } from '../../../platform/language';
import type { PackedWorkUnit } from './work-units';
import { createBuiltinPartOpenerFactory, PoolWorker, type PoolWorkerData } from './worker';

const { data, language } = workerData as { data: PoolWorkerData; language?: string };
loadTranslationFile(language);
const port = parentPort!;
const worker = new PoolWorker(data, createBuiltinPartOpenerFactory(data), (message) =>
  port.postMessage(message),
);
// A numeric message is the index of a released slot. An unhandled error ends the thread, which notifies the
// pool.
port.on('message', (message: PackedWorkUnit | number) =>
  typeof message === 'number' ? worker.releaseSlot(message) : void worker.add(message),
);
port.postMessage('ready');
