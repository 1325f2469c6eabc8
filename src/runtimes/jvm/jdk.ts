import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import which from 'which';
import { InputError } from '../../common/errors';
import { runTool } from './tools';

export interface Jdk {
  home: string;
  /** Returns the path of an executable in this JDK. */
  getToolPath(name: 'java' | 'javac'): string;
  /** The major Java version, such as 8 or 17. */
  majorVersion: number;
}

/** The command that starts a JVM. */
export interface JvmCommand {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  /** Removes the command's temporary files once the JVM has ended. */
  cleanUp?: () => void;
}

const getProgramPath = (home: string, name: string): string =>
  path.join(home, 'bin', process.platform === 'win32' ? `${name}.exe` : name);

function createJdk(home: string, version: string | undefined): Jdk | undefined {
  const majorVersion = Number(/^(?:1\.)?(\d+)/.exec(version ?? '')?.[1]);
  if (!majorVersion || !fs.existsSync(getProgramPath(home, 'javac'))) return undefined;
  return { home, majorVersion, getToolPath: (name) => getProgramPath(home, name) };
}

/** Reads the version from the `release` file that most JDKs have, which avoids starting a JVM. */
function readReleaseFile(home: string): Jdk | undefined {
  const releaseFile = path.join(home, 'release');
  const text = fs.existsSync(releaseFile) ? fs.readFileSync(releaseFile, 'utf8') : '';
  return createJdk(home, /^JAVA_VERSION="(.*)"/m.exec(text)?.[1]);
}

/**
 * `program` may be a stub or a version manager's shim, which can select a JDK based on the working directory
 * `cwd`.
 */
async function resolveJdkFromProgram(program: string, cwd: string | undefined): Promise<Jdk | undefined> {
  const binDirectory = path.dirname(fs.realpathSync(program));
  const releaseJdk = readReleaseFile(path.dirname(binDirectory));
  if (releaseJdk) return releaseJdk;
  const utf8Options = ['file', 'sun.stderr', 'stderr'].map((name) => `-D${name}.encoding=UTF-8`);
  const java = which.sync(path.join(path.dirname(program), 'java'), { nothrow: true }) ?? program;
  const { log } = await runTool(java, [...utf8Options, '-XshowSettings:properties', '-version'], { cwd });
  const home = /^\s*java\.home = (.+)$/m.exec(log)?.[1];
  const version = /^\s*java\.specification\.version = (.+)$/m.exec(log)?.[1];
  // Java 8 runs from the JRE within its JDK.
  return home === undefined
    ? undefined
    : (createJdk(home, version) ?? createJdk(path.dirname(home), version));
}

/**
 * Finds the JDK in `configuredHome` if it is set, and otherwise in JAVA_HOME or on PATH. `cwd` is the
 * project's directory.
 */
export async function findJdk(configuredHome: string | undefined, cwd?: string): Promise<Jdk> {
  const getJavaCandidates = (home: string): string[] =>
    ['bin', 'Contents/Home/bin', '.'].map((binDirectory) => path.join(home, binDirectory, 'java'));
  const { JAVA_HOME } = process.env;
  const candidates = configuredHome
    ? getJavaCandidates(configuredHome)
    : [...(JAVA_HOME ? getJavaCandidates(JAVA_HOME) : []), 'javac', 'java'];
  for (const candidate of candidates) {
    const program = which.sync(candidate, { nothrow: true });
    const jdk = program && (await resolveJdkFromProgram(program, cwd));
    if (jdk) return jdk;
  }
  throw new InputError(
    configuredHome
      ? t('No JDK was found in {0}.', configuredHome)
      : t('A JDK is required, but none was found in JAVA_HOME or on PATH.'),
    {
      remedy: t(
        'Install a JDK, version 8 or later, such as Eclipse Temurin. Add it to PATH, or set JAVA_HOME or inputformat.java.home to its directory. Built-in and TypeScript formats do not need a JDK.',
      ),
    },
  );
}
