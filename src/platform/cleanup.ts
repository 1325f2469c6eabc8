// Tracks the temporary files and processes that must not outlive an operation. Reading is synchronous and may
// never yield, so cleanup can be delegated to another thread or process.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { runWriteExempt } from './write-exemption';

/** A temporary file or directory, or a process with all its descendants. */
export type TrackedResource = { path: string } | { pid: number };

/**
 * Reports that `resource` was registered or, if `resource` is unset, that the resource with `resourceId` was
 * released.
 */
export interface ResourceReport {
  resourceId: number;
  resource?: TrackedResource;
}

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
const pendingResources = new Map<number, TrackedResource>();
let nextId = 0;
let resourceListener: ((resourceReport: ResourceReport) => void) | undefined;
let onBeforeCleanup: (() => void) | undefined;

/**
 * Returns the command that kills the process tree of `pid` on Windows, which has no process groups. Returns
 * undefined on other platforms.
 */
export function getTreeKillCommand(pid: number, platform: NodeJS.Platform): string[] | undefined {
  return platform === 'win32' ? ['taskkill', '/pid', String(pid), '/t', '/f'] : undefined;
}

function removeResource(resource: TrackedResource): void {
  runWriteExempt(() => tryRemoveResource(resource));
}

function tryRemoveResource(resource: TrackedResource): void {
  try {
    if ('path' in resource) return fs.rmSync(resource.path, { recursive: true, force: true, maxRetries: 3 });
    const command = getTreeKillCommand(resource.pid, process.platform);
    if (!command) return void process.kill(-resource.pid, 'SIGKILL');
    // Load `child_process` lazily: every command loads this module, but `spawnSync` is needed only to kill a
    // process on Windows.
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    // A system policy may forbid `taskkill`. In that case, kill only the process itself.
    if (spawnSync(command[0], command.slice(1), { windowsHide: true, stdio: 'ignore' }).status !== 0)
      process.kill(resource.pid);
  } catch {
    // The resource is already removed or cannot be removed. The remaining resources must still be removed.
  }
}

/**
 * Removes all pending resources. Processes are killed first, because a process may be writing to a tracked
 * path.
 */
function removePendingResources(): void {
  const resources = [...pendingResources.values()];
  pendingResources.clear();
  for (const resource of resources) if ('pid' in resource) removeResource(resource);
  for (const resource of resources) if ('path' in resource) removeResource(resource);
}

function onSignal(signal: (typeof SIGNALS)[number]): void {
  onBeforeCleanup?.();
  removePendingResources();
  if (process.platform === 'win32') process.exit(128 + os.constants.signals[signal]);
  // Re-raise the signal: unlike `process.exit()`, a signal does not wait for a blocked thread.
  process.removeAllListeners(signal).kill(process.pid, signal);
}

/**
 * Installs signal handlers that remove all resources before the process exits. Call this function only in a
 * program that owns its process and never blocks its main thread for long. `prepareCleanup` runs first, and
 * may register more resources.
 */
export function cleanUpOnSignals(prepareCleanup?: () => void): void {
  onBeforeCleanup = prepareCleanup;
  for (const signal of SIGNALS) process.on(signal, onSignal);
}

/**
 * Like `cleanUpOnSignals()`, but removes the handlers when `action` settles, after which the main thread may
 * block.
 */
export async function withCleanUpOnSignals<T>(action: () => Promise<T>): Promise<T> {
  cleanUpOnSignals();
  try {
    return await action();
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}

/**
 * Reports every later registration and release to `listener`, so that an owner can clean up if this thread or
 * process is terminated.
 */
export function setResourceListener(listener: (report: ResourceReport) => void): void {
  resourceListener = listener;
}

/**
 * Tracks `resource` for removal at exit. Returns a function that stops tracking the resource, and also
 * removes the resource if `shouldRemove` is true.
 */
export function registerResource(resource: TrackedResource): (shouldRemove: boolean) => void {
  const resourceId = nextId++;
  if (pendingResources.size === 0) process.on('exit', removePendingResources);
  pendingResources.set(resourceId, resource);
  resourceListener?.({ resourceId, resource });
  return (shouldRemove) => {
    if (!pendingResources.delete(resourceId)) return;
    if (pendingResources.size === 0) process.off('exit', removePendingResources);
    if (shouldRemove) removeResource(resource);
    resourceListener?.({ resourceId });
  };
}

/** Removes `resource` exactly once: when the returned function is called, or else when the process exits. */
export function cleanUpAtExit(resource: TrackedResource): () => void {
  const releaseResource = registerResource(resource);
  return () => releaseResource(true);
}

/** Tracks the resources of another thread or process, from its `ResourceReport` messages. */
export class ChildResourceTracker {
  private readonly releaseFunctions = new Map<number, (shouldRemove: boolean) => void>();

  applyReport({ resourceId, resource }: ResourceReport): void {
    this.releaseFunctions.get(resourceId)?.(false);
    if (resource) this.releaseFunctions.set(resourceId, registerResource(resource));
    else this.releaseFunctions.delete(resourceId);
  }

  /**
   * Removes the resources in reverse order of registration, so that a process is killed before its working
   * directory is deleted.
   */
  removeAllResources(): void {
    for (const release of [...this.releaseFunctions.values()].reverse()) release(true);
    this.releaseFunctions.clear();
  }
}

export interface TemporaryDirectory {
  path: string;
  remove(): void;
}

export function createTemporaryDirectory(
  parentDirectory = process.env.INPUTFORMAT_SCRATCH ?? os.tmpdir(),
): TemporaryDirectory {
  const prefix = path.join(parentDirectory, 'inputformat-');
  const directory = runWriteExempt(() => fs.mkdtempSync(prefix));
  return { path: directory, remove: cleanUpAtExit({ path: directory }) };
}
