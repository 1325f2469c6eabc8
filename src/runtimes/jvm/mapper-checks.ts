// Checks that a job's Mapper is compatible with its format.
import fs from 'node:fs';
import { t } from '@vscode/l10n';
import type { Job } from '../../common/data/job';
import { InputError } from '../../common/errors';
import { isSourceFile } from '../../engine/registry/configured-format';
import { BUILTIN_FORMATS, findBuiltinFormat, getFormatFamily } from '../../engine/registry/formats';
import { createMissingSourceError } from '../process/reader-errors';

export function checkMapper({ format, mapper }: Job): void {
  if (!mapper) return;
  if (!getFormatFamily(format).hasInputFormat || /\.[cm]?[jt]s$/.test(format))
    throw new InputError(t('A Mapper runs on the JVM, but the format {0} cannot run on the JVM.', format), {
      remedy: t('Choose a Hadoop InputFormat, or remove the Mapper.'),
    });
  if (!isSourceFile(mapper)) return;
  if (!mapper.endsWith('.java'))
    throw new InputError(t('Only a Java Mapper can be specified by its source file.'), {
      path: mapper,
      remedy: t("Specify the Mapper's class name or its .java file."),
    });
  if (!fs.existsSync(mapper)) throw createMissingSourceError(mapper);
}

/**
 * Returns the class name of the old API (mapred) equivalent of a built-in new API (mapreduce) format, if
 * there is one.
 */
export function findMapredEquivalent(format: string): string | undefined {
  const builtinFormat = findBuiltinFormat(format);
  if (builtinFormat?.api !== 'mapreduce') return undefined;
  return BUILTIN_FORMATS.find(
    ({ api, registration }) => api === 'mapred' && registration === builtinFormat.registration,
  )?.className;
}
