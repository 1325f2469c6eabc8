import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { DebugPort } from './debug-port';

const JAVA_DEBUGGER_EXTENSION_ID = 'vscjava.vscode-java-debug';
/** The timeout for a debugger to reattach after Restart. */
const RESTART_TIMEOUT_MS = 15_000;

/**
 * Attaches a debugger to a reader that listens on the loopback `port`. Returns whether the reader should
 * continue to wait for the debugger.
 */
async function attachDebugger(
  kind: 'node' | 'java',
  port: number,
  format: string,
  log: vscode.OutputChannel,
  runId: string,
): Promise<boolean> {
  const workspaceFolder = vscode.workspace.getWorkspaceFolder(vscode.Uri.file(format));
  const baseConfiguration = { request: 'attach', name: 'InputFormat', port, inputformatRun: runId };
  if (kind === 'node') {
    const skipFiles = ['<node_internals>/**', '**/reader-host.js'];
    return vscode.debug.startDebugging(workspaceFolder, {
      ...baseConfiguration,
      type: 'node',
      address: '127.0.0.1',
      continueOnAttach: true,
      autoAttachChildProcesses: false,
      resolveSourceMapLocations: null,
      skipFiles,
    });
  }
  if (vscode.extensions.getExtension(JAVA_DEBUGGER_EXTENSION_ID))
    return vscode.debug.startDebugging(workspaceFolder, {
      ...baseConfiguration,
      type: 'java',
      hostName: '127.0.0.1',
    });
  const message = t(
    'The reader is waiting for a Java debugger on 127.0.0.1:{0}. Attach a debugger, or install Debugger for Java to attach automatically.',
    port,
  );
  log.appendLine(message);
  void vscode.window
    .showInformationMessage(message, t('Show extension'))
    .then((choice) => choice && vscode.commands.executeCommand('extension.open', JAVA_DEBUGGER_EXTENSION_ID));
  return true;
}

interface DebugAdapterRequest {
  command?: string;
  arguments?: { restart?: boolean };
}

const getRootSession = (session: vscode.DebugSession): vscode.DebugSession =>
  session.parentSession ? getRootSession(session.parentSession) : session;

/**
 * Reads the split under a debugger, and calls `onWaiting` with the port on which the reader listens. The
 * promise settles when the read ends.
 */
export type DebugRunner = (onWaiting: (kind: 'node' | 'java', port: number) => void) => Promise<unknown>;

/**
 * A debug session for a reader. A reader process cannot be restarted in place, so Restart begins a new run.
 */
export class ReaderDebugSession {
  private readonly runId = randomUUID();
  private readonly port = new DebugPort(() => this.startNextRun());
  private session?: vscode.DebugSession;
  private readerPort?: Promise<number>;
  /** Set from Restart until the debugger reattaches. */
  private restartTimer?: NodeJS.Timeout;
  private readonly tracker = vscode.debug.registerDebugAdapterTrackerFactory('*', {
    createDebugAdapterTracker: (session) => {
      if (getRootSession(session).configuration.inputformatRun !== this.runId) return undefined;
      this.session = getRootSession(session);
      return { onWillReceiveMessage: (request: DebugAdapterRequest) => this.onRequest(request) };
    },
  });
  /**
   * Cancels the run when the debug session ends. Otherwise the reader would wait for a debugger indefinitely.
   */
  private readonly terminationListener = vscode.debug.onDidTerminateDebugSession(({ id }) => {
    if (id === this.session?.id && !this.restartTimer) this.cancelRun();
  });

  constructor(
    private readonly log: vscode.OutputChannel,
    private readonly format: string,
    private readonly runReader: DebugRunner,
    private readonly cancelRun: () => void,
  ) {}

  start(): void {
    this.startRun(async (kind) => {
      if (!(await attachDebugger(kind, await this.port.listen(), this.format, this.log, this.runId)))
        this.cancelRun();
    });
  }

  private startRun(onWaiting?: (kind: 'node' | 'java') => Promise<void>): void {
    const readerPort = new Promise<number>((resolve) => {
      void this.runReader((kind, port) => {
        resolve(port);
        onWaiting?.(kind).catch(this.cancelRun);
      }).then(() => this.readerPort === readerPort && !this.restartTimer && this.end());
    });
    this.readerPort = readerPort;
  }

  private onRequest({ command, arguments: requestArguments }: DebugAdapterRequest): void {
    if (command === 'restart' || requestArguments?.restart === true)
      this.restartTimer ??= setTimeout(() => {
        this.cancelRun();
        this.end();
      }, RESTART_TIMEOUT_MS);
  }

  /**
   * The previous run is terminated only after the debugger has detached, because an earlier termination would
   * also end the debug session.
   */
  private startNextRun(): Promise<number> {
    if (this.restartTimer) {
      clearTimeout(this.restartTimer);
      this.restartTimer = undefined;
      this.startRun();
    }
    return this.readerPort!;
  }

  /** Stops the debug session when the run ends, which hides the debug toolbar. */
  private end(): void {
    vscode.Disposable.from(this.tracker, this.terminationListener).dispose();
    this.port.close();
    if (this.session) void vscode.debug.stopDebugging(this.session).then(undefined, () => undefined);
  }
}
