// The program that runs a TypeScript or JavaScript reader. The Java bridge serves the same requests.
import fs from 'node:fs';
import type { ReaderBatch, Cursor } from '../../../common/data/batch';
import type { RuntimeOptions } from '../../../common/data/job';
import { toFailure } from '../../../common/errors';
import { loadTranslationsFromEnvironment } from '../../../platform/language';
import { BuiltinRuntime } from '../../builtin/builtin-runtime';
import type { InputFiles, PlannedJob } from '../../contract/runtime';
import {
  encodeFrame,
  FrameDecoder,
  type JobRequest,
  type LoadJobRequest,
  packBatch,
  type RuntimeSpecificFields,
  type ProcessResponse,
  type ProcessRequest,
} from '../../process/frames';
import { runTest } from './run-test';
import { ScriptSandbox } from './script-sandbox';
import { matchSplitClassesBySource, UserFormat } from './user-format';
import { DeniedOperations } from './writes/denied-operations';
import { installWriteGuard } from './writes/write-guard';

const RESPONSE_FD = 3;
const isDebugging = process.env.INPUTFORMAT_DEBUG === '1';
const exitProcess = process.exit.bind(process);
let currentOperation: ProcessRequest['op'];

const deniedOperations = new DeniedOperations();

function sendResponse(response: ProcessResponse, ...payload: Uint8Array[]): void {
  try {
    for (const chunk of encodeFrame(
      { ...response, fileOperations: deniedOperations.takeOperations() },
      ...payload,
    ))
      fs.writeFileSync(RESPONSE_FD, chunk);
  } catch {
    // The parent process has closed the pipe.
    exitProcess(1);
  }
}

/** Responds with the partial result from before the reader stalled, and kills this process. */
function abortStalledRequest(getPartialResult: () => unknown): never {
  try {
    const [result, ...payload] =
      currentOperation === 'read' ? packBatch(getPartialResult() as ReaderBatch) : [getPartialResult()];
    sendResponse({ result }, ...payload);
  } catch (error) {
    sendResponse({ failure: toFailure(error) });
  }
  // A normal exit would wait for the inspector session to disconnect.
  process.kill(process.pid, 'SIGKILL');
  return exitProcess(1);
}

const sandbox = new ScriptSandbox(() => sendResponse({}), abortStalledRequest);
const userFormat = new UserFormat(isDebugging);
sandbox.getSourceLine = (...location): number | undefined => userFormat.loader?.getSourceLine(...location);

const runtimeOptions: RuntimeOptions = { allowCode: true, timeoutSeconds: 0 };
const runtime = new BuiltinRuntime(
  runtimeOptions,
  {},
  {
    sandbox,
    load: ({ format }, reload) => userFormat.load(format, reload),
    getSourcePaths: () => userFormat.loader?.sourcePaths ?? [],
  },
);

interface LoadedJob {
  inputFiles: InputFiles;
  /** Undefined if the job was loaded with `openFiles`. */
  plannedJob?: PlannedJob;
  cursors: Map<number, Cursor>;
}

/** The result of a request, and the parts of its payload. */
type ResultWithPayload = [unknown, ...Uint8Array[]];

const loadedJobs = new Map<number, LoadedJob>();

const withUnsetKeys = <T>(result: T): T => ({ ...result, unsetKeys: sandbox.unsetKeyTracker.keys });

async function loadJob(request: LoadJobRequest & RuntimeSpecificFields): Promise<ResultWithPayload> {
  const { op, jobId, job, reload, listingId } = request;
  sandbox.timeoutMs = request.timeoutMs;
  runtimeOptions.snapshots = request.snapshots;
  runtimeOptions.webhdfs = request.webhdfs;
  sandbox.unsetKeyTracker.clear();
  const plannedJob = op === 'plan' ? await runtime.planJob(job, { reload, listingId }) : undefined;
  const inputFiles = plannedJob?.inputFiles ?? runtime.openInputFiles(job, { listingId });
  loadedJobs.set(jobId, { inputFiles, plannedJob, cursors: new Map() });
  return [plannedJob ? withUnsetKeys(plannedJob.plan) : true];
}

async function handleJobRequest(request: JobRequest & { jobId: number }): Promise<ResultWithPayload> {
  const { inputFiles, plannedJob, cursors } = loadedJobs.get(request.jobId)!;
  switch (request.op) {
    case 'openMapper':
    case 'map':
    case 'closeMapper':
      throw new Error('Only the JVM runs a Mapper.');
    case 'splits':
      return [await plannedJob!.getSplits(request.firstIndex, request.count)];
    case 'open': {
      const cursor = await plannedJob!.openReader(request.splitIndex, request.parts);
      cursors.set(request.cursorId, cursor);
      return [withUnsetKeys(cursor.openResult)];
    }
    case 'read':
      return packBatch(withUnsetKeys(await cursors.get(request.cursorId)!.read(request)));
    case 'close': {
      const cursor = cursors.get(request.cursorId);
      cursors.delete(request.cursorId);
      return [(await cursor?.close()) ?? { count: 0, done: true, diagnostics: [] }];
    }
    case 'digest':
      return [await plannedJob!.computeDigests(request)];
    case 'test':
      return [{ failure: await runTest(userFormat.createLoader(), request) }];
    case 'bytes':
      return [null, await inputFiles.readBytes(request.path, request.start, request.length)];
    case 'list':
      return [await inputFiles.listFiles(request)];
    case 'dispose':
      plannedJob?.dispose();
      return [loadedJobs.delete(request.jobId)];
  }
}

async function handleRequest(request: ProcessRequest): Promise<ResultWithPayload> {
  currentOperation = request.op;
  switch (request.op) {
    case 'driver':
      throw new Error('Only the JVM runs a driver.');
    case 'plan':
    case 'openFiles':
      return loadJob(request);
    default:
      return handleJobRequest(request);
  }
}

async function serveRequests(): Promise<void> {
  loadTranslationsFromEnvironment();
  if (process.env.INPUTFORMAT_ALLOW_WRITES !== '1') installWriteGuard();
  matchSplitClassesBySource();
  Error.stackTraceLimit = 50;
  // An async `nextKeyValue` is reported at its call site, so its rejection must not end the process.
  process.on('unhandledRejection', () => undefined);
  if (isDebugging) (await import('node:inspector')).open(0, '127.0.0.1', true);
  const decoder = new FrameDecoder<ProcessRequest>();
  for await (const chunk of process.stdin) {
    for (const { header } of decoder.push(chunk as Buffer)) {
      await handleRequest(header).then(
        ([result, ...payload]) => sendResponse({ result }, ...payload),
        (error: unknown) => sendResponse({ failure: toFailure(error) }),
      );
    }
  }
  exitProcess(0);
}

void serveRequests();
