import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import { getBundledPath } from '../../platform/bundle';
import { cleanUpAtExit } from '../../platform/cleanup';
import { createAgentJar, getAsmJar } from './jars';
import type { Jdk } from './jdk';
import { getCachePath, runTool, writeFileAtomically } from './tools';

/** Matches the Hadoop client runtime jar that omits Jersey. See MediaTypeRuntimeDelegate.java. */
const JAR_WITHOUT_JERSEY = /hadoop-client-runtime-3\.5\.0[^\\/]*$/;
const JERSEY_SERVICE = 'META-INF/services/org.apache.hadoop.shaded.javax.ws.rs.ext.RuntimeDelegate';

/**
 * Compiles string concatenation without invokedynamic, whose linking slows every JVM start. Java 8 ignores
 * the option.
 */
const INLINE_STRING_CONCAT = '-XDstringConcat=inline';

/** Disables the optimizing JIT compiler, whose overhead slows a single short javac run. */
const JAVAC_JVM_OPTIONS = ['-J-Dfile.encoding=UTF-8', '-J-XX:TieredStopAtLevel=1'];

const quoteArgument = (argument: string): string => `"${argument.replace(/[\\"]/g, '\\$&')}"`;

export interface CompiledBridge {
  classDirectory: string;
  agentJar: string;
}

/** Compiles the bridge, which ships as source, against the Hadoop in `jars`. The result is cached. */
export async function compileBridge(
  jdk: Jdk,
  jars: string[],
  includeSpark: boolean,
): Promise<CompiledBridge> {
  const classDirectory = await compileSources(jdk, jars, includeSpark);
  return { classDirectory, agentJar: createAgentJar(classDirectory) };
}

/** Returns the directory of the class files. */
async function compileSources(jdk: Jdk, jars: string[], includeSpark: boolean): Promise<string> {
  const isJerseyMissing = jars.some((jar) => JAR_WITHOUT_JERSEY.test(jar));
  const sources = fs
    .readdirSync(getBundledPath('bridge'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.java') && (includeSpark || !name.startsWith('spark')))
    .filter((name) => isJerseyMissing || !name.startsWith('shaded'))
    .map((name) => getBundledPath(`bridge/${name}`));
  const classDirectory = getCachePath(
    'bridge',
    jdk.home,
    String(jdk.majorVersion),
    ...jars.map((jar) => path.basename(jar)).filter((name) => /hadoop|spark-core/.test(name)),
    ...[...sources, getAsmJar()].map((file) => fs.readFileSync(file)),
  );
  if (fs.existsSync(classDirectory)) return classDirectory;
  const stagingDirectory = fs.mkdtempSync(`${classDirectory}.`);
  const removeStagingDirectory = cleanUpAtExit({ path: stagingDirectory });
  try {
    // Unlike a command line, an argument file supports any number of paths and any characters.
    const args = [
      '-nowarn',
      '-proc:none',
      INLINE_STRING_CONCAT,
      '-d',
      '.',
      '-cp',
      [getAsmJar(), ...jars].join(path.delimiter),
      ...sources,
    ];
    fs.writeFileSync(path.join(stagingDirectory, 'arguments'), args.map(quoteArgument).join('\n'));
    const { ok, log } = await runTool(jdk.getToolPath('javac'), [...JAVAC_JVM_OPTIONS, '@arguments'], {
      cwd: stagingDirectory,
    });
    if (!ok)
      throw new InputError(
        `${t('The Java bridge failed to compile against the Hadoop jars on the class path.')}\n${log.split('\n')[0]}`,
        {
          remedy: t('Check the JDK and the class path.'),
          trace: log,
        },
      );
    fs.rmSync(path.join(stagingDirectory, 'arguments'));
    // Log4j 1 loads log4j.properties from the class path. If a system property named the file, Log4j 2 would
    // also load the file, and fail to parse it.
    if (!includeSpark)
      fs.copyFileSync(
        getBundledPath('bridge/log4j.properties'),
        path.join(stagingDirectory, 'log4j.properties'),
      );
    if (isJerseyMissing)
      writeFileAtomically(
        path.join(stagingDirectory, JERSEY_SERVICE),
        'inputformat.bridge.shaded.MediaTypeRuntimeDelegate\n',
      );
    // Another process may have already created `classDirectory`, with identical content.
    await fs.promises
      .rename(stagingDirectory, classDirectory)
      .catch((error: unknown) => fs.existsSync(classDirectory) || Promise.reject(error as Error));
    return classDirectory;
  } finally {
    removeStagingDirectory();
  }
}
