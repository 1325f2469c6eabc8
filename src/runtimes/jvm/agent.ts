// The settings of the Java agent, which installs the write sandbox and intercepts a driver's submission.
import path from 'node:path';
import type { RuntimeOptions } from '../../common/data/job';

export const DEFAULT_SANDBOX_LIMIT_BYTES = 4 * 2 ** 30;

/** The settings that SandboxSetup.java reads. */
interface AgentSettings {
  allowWrites: boolean;
  isDriver: boolean;
  /** The directory in which the sandbox stores written files. */
  directory: string;
  limitBytes: number;
  /** The directory in which instrumented classes are cached between runs. */
  hookCacheDirectory: string;
}

/**
 * Returns the environment variable that contains the agent's settings. A command line would corrupt non-ASCII
 * paths on Windows.
 */
export function createAgentEnvironment(
  { allowWrites = false, sandboxLimitBytes = DEFAULT_SANDBOX_LIMIT_BYTES }: RuntimeOptions,
  { agentJar, directory, isDriver }: { agentJar: string; directory: string; isDriver: boolean },
): NodeJS.ProcessEnv {
  const settings: AgentSettings = {
    allowWrites,
    isDriver,
    directory,
    limitBytes: sandboxLimitBytes,
    hookCacheDirectory: path.join(path.dirname(agentJar), 'hooked-classes'),
  };
  return { INPUTFORMAT_AGENT: JSON.stringify(settings) };
}
