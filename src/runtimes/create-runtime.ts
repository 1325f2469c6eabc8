import path from 'node:path';
import { t } from '@vscode/l10n';
import { closest, distance } from 'fastest-levenshtein';
import type { Job, RuntimeOptions } from '../common/data/job';
import { InputError } from '../common/errors';
import { PATHFILTER_CLASS } from '../engine/conf/keys';
import { OPTION_PREFIX } from '../engine/conf/spark-keys';
import { getScheme } from '../engine/fs/path';
import { isSourceFile } from '../engine/registry/configured-format';
import { BUILTIN_FORMATS, findBuiltinFormat, getFormatFamily } from '../engine/registry/formats';
import { needsHadoop } from '../storage/registry';
import { BuiltinRuntime } from './builtin/builtin-runtime';
import type { RuntimeHooks } from './contract/hooks';
import type { Runtime } from './contract/runtime';

export const DEFAULT_TIMEOUT_SECONDS = 10;

const SCRIPT_EXTENSION = /\.[cm]?[jt]s$/;

export type RuntimeKind = 'engine' | 'script' | 'jvm';

/** Normalizes `format` for a `Job`: a built-in format to its id, and a source file to its absolute path. */
export function resolveFormat(format: string, workingDirectory: string): string {
  return isSourceFile(format)
    ? path.resolve(workingDirectory, format)
    : (findBuiltinFormat(format.trim())?.id ?? format.trim());
}

/** Normalizes `mapper` for a `Job`: a class name is trimmed, and a source file becomes an absolute path. */
export function resolveMapper(mapper: string, workingDirectory: string): string {
  return isSourceFile(mapper) ? path.resolve(workingDirectory, mapper) : mapper.trim();
}

export function getRuntimeKind({ format, jvm, mapper, paths, project, conf }: Job): RuntimeKind {
  if (SCRIPT_EXTENSION.test(format)) return 'script';
  // A driver's PathFilter is a class in the driver's project, so it can run only on the JVM.
  if (project && PATHFILTER_CLASS in conf && getFormatFamily(format).hasInputFormat) return 'jvm';
  return findBuiltinFormat(format) && !jvm && !mapper && !paths.some(needsHadoop) ? 'engine' : 'jvm';
}

/**
 * Throws if `format` is within two edits of a built-in format's id, which avoids searching for a JVM because
 * of a typo.
 */
function rejectMistypedFormat({ format }: Job, { classpath }: RuntimeOptions): void {
  if (findBuiltinFormat(format) || isSourceFile(format) || classpath?.length) return;
  const closestId = closest(
    format,
    BUILTIN_FORMATS.map(({ id }) => id),
  );
  if (distance(format.toLowerCase(), closestId.toLowerCase()) > 2) return;
  throw new InputError(t('Unknown format {0}.', format), { remedy: t('Try {0}.', closestId) });
}

/**
 * Throws for an unsupported source such as `spark.read.xml`, which is not a class name and so cannot be
 * loaded by a JVM either.
 */
function rejectUnknownSparkSource({ format }: Job): void {
  if (!format.startsWith(OPTION_PREFIX) || isSourceFile(format)) return;
  const supportedIds = BUILTIN_FORMATS.map(({ id }) => id).filter((id) => id.startsWith(OPTION_PREFIX));
  throw new InputError(t('The preview does not support the Spark source {0}.', format), {
    remedy: t('Choose one of {0}.', supportedIds.join(', ')),
  });
}

export function requireTrust({ allowCode }: RuntimeOptions): void {
  if (allowCode) return;
  throw new InputError(t('The preview would run code or programs from an untrusted workspace.'), {
    remedy: t('Trust the workspace, or choose a built-in format.'),
    action: 'trust',
  });
}

/** Throws if no runtime can run `job`. */
export function checkRuntimeSupport(job: Job, runtimeOptions: RuntimeOptions): void {
  const kind = getRuntimeKind(job);
  const { hasInputFormat } = getFormatFamily(job.format);
  if ((kind !== 'jvm' || !hasInputFormat) && runtimeOptions.driverLayer?.isInputChanged) {
    throw new InputError(
      t(
        'The driver has modified its input in the write sandbox. Only a format that runs on the JVM can read sandboxed files.',
      ),
      {
        remedy: t("Choose the driver's own format, or another Hadoop InputFormat, and run it on the JVM."),
        action: 'allowWrites',
      },
    );
  }
  if (kind === 'engine') return;
  if (!hasInputFormat) {
    throw new InputError(
      t(
        'Only the built-in engine can compute splits for {0}, and it reads only local, s3:// and webhdfs:// paths.',
        job.format,
      ),
      {
        remedy: t('Use a path with one of these schemes, and do not select the JVM runtime.'),
      },
    );
  }
  rejectUnknownSparkSource(job);
  rejectMistypedFormat(job, runtimeOptions);
  const restUrl = job.paths.find((inputPath) => /^https?:.*\/webhdfs\/v1/i.test(inputPath));
  if (restUrl) {
    const suggestedPath = restUrl.replace(/^http(s?)/i, '$1webhdfs').replace(/\?.*/, '');
    throw new InputError(t('The input path is a WebHDFS REST URL, not a file system path.'), {
      remedy: t('Try {0}.', suggestedPath),
    });
  }
  const s3nPath = job.paths.find((inputPath) => getScheme(inputPath) === 's3n');
  if (s3nPath && !job.jvm && findBuiltinFormat(job.format) && !runtimeOptions.classpath?.length)
    throw new InputError(t('Hadoop 3 does not support the s3n:// scheme.'), {
      remedy: t('Try {0}.', s3nPath.replace(/^s3n/i, 's3a')),
    });
  requireTrust(runtimeOptions);
}

export async function createRuntime(
  job: Job,
  runtimeOptions: RuntimeOptions,
  hooks: RuntimeHooks = {},
): Promise<Runtime> {
  if (job.mapper) (await import('./jvm/mapper-checks')).checkMapper(job);
  checkRuntimeSupport(job, runtimeOptions);
  const kind = getRuntimeKind(job);
  if (kind === 'engine') return new BuiltinRuntime(runtimeOptions, hooks);
  if (kind === 'script') {
    const { ProcessRuntime } = await import('./process/process-runtime');
    const { createScriptLauncher } = await import('./script/launcher');
    return new ProcessRuntime(createScriptLauncher(runtimeOptions, hooks), runtimeOptions, hooks);
  }
  const { JvmRuntime } = await import('./jvm/jvm-runtime');
  const { createJvmLauncher } = await import('./jvm/launch');
  return new JvmRuntime(await createJvmLauncher(job, runtimeOptions, hooks), runtimeOptions, hooks);
}
