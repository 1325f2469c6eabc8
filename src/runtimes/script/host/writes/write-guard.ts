// Denies a TypeScript reader's file writes and child processes. Node's permission model is unsuitable: it
// disables the inspector, which the watchdog and the debugger need, and does not report denied operations.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import workerThreads from 'node:worker_threads';
import { t } from '@vscode/l10n';
import type { FileOperation } from '../../../../common/data/file-operations';
import { InputError } from '../../../../common/errors';
import { getBundledPath } from '../../../../platform/bundle';
import { toForwardSlashes } from '../../../../platform/paths';
import { isWriteExempt } from '../../../../platform/write-exemption';

type AnyFunction = (...args: unknown[]) => unknown;
/** Returns the operation to deny, or undefined if the call changes no file. */
type CallInspector = (args: unknown[]) => Omit<FileOperation, 'outcome'> | undefined;

/** The name of the BroadcastChannel that sends denied operations from every thread to the main thread. */
export const OPERATION_CHANNEL_NAME = 'inputformat.fileOperations';

const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND } = fs.constants;
const WRITE_FLAGS = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC | O_APPEND;

/** The fs functions that change the file named by their first argument, by operation name. */
const PATH_FUNCTIONS = {
  write: ['writeFile'],
  append: ['appendFile'],
  truncate: ['truncate'],
  mkdir: ['mkdtemp', 'mkdtempDisposable'],
  setPermission: ['chmod', 'lchmod'],
  setOwner: ['chown', 'lchown'],
  setTimes: ['utimes', 'lutimes'],
};
/** The fs functions whose first two arguments are paths, by operation name. */
const TWO_PATH_FUNCTIONS = {
  rename: ['rename'],
  copy: ['copyFile', 'cp'],
  link: ['link'],
  symlink: ['symlink'],
};
/** Operations that change a file's attributes even through a read-only descriptor. */
const DESCRIPTOR_FUNCTIONS = { setPermission: 'chmod', setOwner: 'chown', setTimes: 'utimes' };

/**
 * Returns undefined for a file descriptor or a FileHandle, which the guard allows to be opened only for
 * reading.
 */
function toAbsolutePath(file: unknown): string | undefined {
  const name = file instanceof URL ? fileURLToPath(file) : file;
  if (typeof name !== 'string' && !(name instanceof Uint8Array)) return undefined;
  return toForwardSlashes(path.resolve(Buffer.from(name).toString()));
}

function createPathInspector(operationName: string, pathCount: number): CallInspector {
  return (args) => {
    const targets = args.slice(0, pathCount).flatMap((file) => toAbsolutePath(file) ?? []);
    return targets.length === 0 || args[0] === os.devNull ? undefined : { name: operationName, targets };
  };
}

function hasWriteFlags(flags: unknown): boolean {
  return typeof flags === 'number'
    ? (flags & WRITE_FLAGS) !== 0
    : typeof flags === 'string' && /[wa+]/.test(flags);
}

const inspectOpen: CallInspector = (args) =>
  hasWriteFlags(args[1]) ? createPathInspector('write', 1)(args) : undefined;

const inspectReadFile: CallInspector = ([file, options]) =>
  inspectOpen([file, (options as { flag?: unknown } | undefined)?.flag]);

/** Deleting a missing file is allowed, since Node's original function then fails or does nothing. */
const inspectDelete: CallInspector = (args) =>
  fs.lstatSync(args[0] as fs.PathLike, { throwIfNoEntry: false }) && createPathInspector('delete', 1)(args);

/**
 * A recursive mkdir of an existing directory changes nothing, and many libraries make that call while
 * loading.
 */
const inspectMkdir: CallInspector = (args) =>
  (args[1] as { recursive?: boolean } | undefined)?.recursive && fs.existsSync(args[0] as fs.PathLike)
    ? undefined
    : createPathInspector('mkdir', 1)(args);

const inspectCommand: CallInspector = ([command, args]) => ({
  name: 'exec',
  targets: [[command, ...(Array.isArray(args) ? (args as unknown[]) : [])].join(' ')],
});

class WriteGuard {
  private readonly channel = new workerThreads.BroadcastChannel(OPERATION_CHANNEL_NAME).unref();

  private denyOperation(operation: Omit<FileOperation, 'outcome'>): InputError {
    this.channel.postMessage({ outcome: 'denied', ...operation } satisfies FileOperation);
    const error = new InputError(
      t('The write sandbox denied this operation: {0} {1}', operation.name, operation.targets.join(' ')),
      {
        remedy: t('A TypeScript reader cannot write files or start programs while the sandbox is enabled.'),
        action: 'allowWrites',
      },
    );
    return Object.assign(error, { code: 'EACCES' });
  }

  /**
   * If `owner` has a function `name`, wraps it so that a denied call reports its error in the given
   * `errorStyle`.
   */
  private guardFunction(
    owner: object,
    name: string,
    errorStyle: 'throw' | 'callback' | 'promise',
    inspectCall: CallInspector,
  ): void {
    const functions = owner as Record<string, AnyFunction | undefined>;
    const originalFunction = functions[name];
    if (!originalFunction) return;
    const denyOperation = this.denyOperation.bind(this);
    functions[name] = new Proxy(originalFunction, {
      apply(_target, receiver, args: unknown[]): unknown {
        const operation = isWriteExempt() ? undefined : inspectCall(args);
        if (!operation) return Reflect.apply(originalFunction, receiver, args);
        const error = denyOperation(operation);
        const callback = args.at(-1);
        if (errorStyle === 'promise') return Promise.reject(error);
        if (errorStyle === 'callback' && typeof callback === 'function')
          return process.nextTick(callback, error);
        throw error;
      },
    });
  }

  private guardFsFunction(name: string, inspectCall: CallInspector): void {
    this.guardFunction(fs, name, 'callback', inspectCall);
    this.guardFunction(fs, `${name}Sync`, 'throw', inspectCall);
    this.guardFunction(fs.promises, name, 'promise', inspectCall);
  }

  /** Write streams need no separate guard, since they call `fs.open`. */
  guardFileSystem(): void {
    for (const [operation, names] of Object.entries(PATH_FUNCTIONS))
      for (const name of names) this.guardFsFunction(name, createPathInspector(operation, 1));
    for (const [operation, names] of Object.entries(TWO_PATH_FUNCTIONS))
      for (const name of names) this.guardFsFunction(name, createPathInspector(operation, 2));
    for (const name of ['unlink', 'rm', 'rmdir']) this.guardFsFunction(name, inspectDelete);
    this.guardFsFunction('open', inspectOpen);
    this.guardFsFunction('readFile', inspectReadFile);
    this.guardFsFunction('mkdir', inspectMkdir);
    this.guardOpenFiles();
  }

  private guardOpenFiles(): void {
    const pathsByDescriptor = new Map<unknown, fs.PathLike>();
    const { openSync } = fs;
    fs.openSync = (file, ...rest): number => {
      const descriptor = openSync(file, ...rest);
      pathsByDescriptor.set(descriptor, file);
      return descriptor;
    };
    for (const [name, method] of Object.entries(DESCRIPTOR_FUNCTIONS))
      this.guardFsFunction(`f${method}`, ([descriptor]) => ({
        name,
        targets: [toAbsolutePath(pathsByDescriptor.get(descriptor)) ?? '(an open file)'],
      }));
    // FileHandle is not exported, so each handle's methods are guarded as it is opened.
    const openHandle = fs.promises.open;
    fs.promises.open = async (file, ...rest): Promise<fs.promises.FileHandle> => {
      const handle = await openHandle(file, ...rest);
      for (const [name, method] of Object.entries(DESCRIPTOR_FUNCTIONS))
        this.guardFunction(handle, method, 'promise', () => createPathInspector(name, 1)([file]));
      return handle;
    };
  }

  guardProcesses(): void {
    // Every asynchronous function of child_process calls this method.
    this.guardFunction(childProcess.ChildProcess.prototype, 'spawn', 'throw', ([options]) => {
      const [command, ...args] = (options as { args: string[] }).args;
      return inspectCommand([command, args]);
    });
    for (const name of ['spawnSync', 'execSync', 'execFileSync'])
      this.guardFunction(childProcess, name, 'throw', inspectCommand);
    this.guardFunction(process, 'execve', 'throw', inspectCommand);
  }

  /**
   * Each thread has a separate copy of the fs module, so each thread preloads this guard before its script.
   */
  guardThreads(): void {
    const preloadArguments = ['--require', getBundledPath('write-guard-thread.js')];
    workerThreads.Worker = new Proxy(workerThreads.Worker, {
      construct(Worker, [script, options]: [string, workerThreads.WorkerOptions?], subclass): object {
        const guardedOptions = { ...options, execArgv: [...(options?.execArgv ?? []), ...preloadArguments] };
        return Reflect.construct(
          Worker,
          [script, isWriteExempt() ? options : guardedOptions],
          subclass,
        ) as object;
      },
    });
  }
}

export function installWriteGuard(): void {
  const guard = new WriteGuard();
  guard.guardFileSystem();
  guard.guardProcesses();
  guard.guardThreads();
  syncBuiltinESMExports();
}
