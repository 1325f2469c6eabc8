import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import { getBaseName } from '../../../common/formatting/paths';
import { detectPartialCopy } from '../../../engine/detection/partial-copies';
import { createFileScope } from '../affected-scope';
import type { FindingContext } from '../context';

export function* findPartialCopies({ plan }: FindingContext): Generator<Finding, void, void> {
  const files = plan.files.filter(({ path }) => detectPartialCopy(path));
  if (files.length === 0) return;
  const { suffix, writer, finalPath } = detectPartialCopy(files[0].path)!;
  const sentences = [
    t(
      '{0} has the suffix {2}, which {1} uses for incomplete files. The job still reads the file, so its last record may be truncated.',
      getBaseName(files[0].path),
      writer,
      suffix,
    ),
    ...(plan.files.some(({ path }) => path === finalPath)
      ? [t('{0} is also in the input, so records may be duplicated.', getBaseName(finalPath))]
      : []),
    t(
      'Wait for the write to finish, delete the file if the write failed, or exclude the file with a glob pattern.',
    ),
  ];
  yield { id: 'half-copied', severity: 'warning', message: sentences.join(' '), ...createFileScope(files) };
}
