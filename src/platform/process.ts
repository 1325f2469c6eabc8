import type { ChildProcess, SpawnOptions } from 'node:child_process';
import { spawn } from 'cross-spawn';
import { getBundledPath } from './bundle';
import { registerResource } from './cleanup';
import { TOKEN_VARIABLE } from './token-variable';
import { runWriteExempt } from './write-exemption';

export interface OwnedProcess {
  child: ChildProcess;
  /**
   * Kills the process and its descendants. The process tree is also killed when the current process exits.
   */
  kill: () => void;
}

/**
 * Returns `env` without the token variable; a child that needs a token receives the token explicitly.
 * Variable names are case-insensitive on Windows.
 */
function withoutTokenVariable(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.toUpperCase() !== TOKEN_VARIABLE));
}

export function startProcess(command: string, args: string[], options: SpawnOptions): OwnedProcess {
  const isWindows = process.platform === 'win32';
  const env = withoutTokenVariable(options.env ?? process.env);
  const child = spawn(command, args, {
    ...options,
    env,
    detached: !isWindows,
    windowsHide: true,
  });
  const releaseProcess = child.pid === undefined ? undefined : registerResource({ pid: child.pid });
  // On Windows, do not kill the tree after exit: the process id may be reused, and no longer identifies the
  // children.
  child.once('exit', () => releaseProcess?.(!isWindows)).once('error', () => releaseProcess?.(true));
  const kill = (): void => {
    releaseProcess?.(true);
    // A descendant that could not be killed would keep these streams open, and prevent this process from
    // exiting.
    if (isWindows) for (const stream of child.stdio) stream?.destroy();
  };
  return { child, kill };
}

/**
 * Starts the bundled `script` in a Node process. Inside VS Code, `execPath` is Electron, which
 * `ELECTRON_RUN_AS_NODE` runs as Node.
 */
export function startNode(script: string, nodeFlags: string[], options: SpawnOptions): OwnedProcess {
  const env = { ...process.env, ...options.env, ELECTRON_RUN_AS_NODE: '1' };
  return runWriteExempt(() =>
    startProcess(process.execPath, [...nodeFlags, getBundledPath(script)], { ...options, env }),
  );
}
