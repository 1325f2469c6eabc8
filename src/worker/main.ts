// The worker process. Records are read here rather than in the extension host, so that a blocked or failing
// read can be ended by killing the process.
import type { WorkerEvent } from '../common/protocol/messages';
import { createRpc, type RpcMessage } from '../common/protocol/rpc';
import { setResourceListener, type ResourceReport } from '../platform/cleanup';
import { loadTranslationsFromEnvironment } from '../platform/language';
import type { RuntimeHooks } from '../runtimes/contract/hooks';
import { BackgroundJobs } from './background-jobs';
import { inspectRemotePath, listAwsProfiles } from './browsing';
import { type RunDriverRequest, executeDriver } from './run-driver';
import { PreviewSession } from './session';

/** Replies, events and resource reports share one channel, which preserves their order. */
export type WorkerMessage = { rpc: RpcMessage } | { event: WorkerEvent } | ResourceReport;

const sendMessage = (message: WorkerMessage): unknown => process.connected && process.send!(message);
const emitEvent = (event: WorkerEvent): void => void sendMessage({ event });
const hooks: RuntimeHooks = {
  onStatus: (text) => emitEvent({ type: 'status', text }),
  onDebuggable: emitEvent,
  onFileOperations: (operations) => emitEvent({ type: 'fileOperations', operations }),
};
const session = new PreviewSession(hooks, emitEvent);
const backgroundJobs = new BackgroundJobs(hooks, emitEvent);

const workerMethods = {
  open: session.open.bind(session),
  query: session.runQuery.bind(session),
  search: backgroundJobs.searchRecords.bind(backgroundJobs),
  export: backgroundJobs.exportRecords.bind(backgroundJobs),
  audit: backgroundJobs.auditJob.bind(backgroundJobs),
  shrink: backgroundJobs.shrinkAndSaveTest.bind(backgroundJobs),
  runMapper: backgroundJobs.runMapper.bind(backgroundJobs),
  debug: backgroundJobs.debugSplit.bind(backgroundJobs),
  runDriver: (request: RunDriverRequest): ReturnType<typeof executeDriver> => executeDriver(request, hooks),
  inspectRemotePath,
  listAwsProfiles,
};

export type WorkerMethods = typeof workerMethods;

const rpc = createRpc(workerMethods, (message) => sendMessage({ rpc: message }));

loadTranslationsFromEnvironment();
setResourceListener(sendMessage);
process.on('message', rpc.receive);
process.on('disconnect', () => process.exit());
