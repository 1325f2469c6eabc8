// Matches the files in a task's log line to their copies in the input.
import { t } from '@vscode/l10n';
import type { InputFile } from '../../common/data/splits';
import { InputError } from '../../common/errors';
import { getBaseName } from '../../common/formatting/paths';
import { getCodec } from '../../engine/codecs/registry';

/**
 * Returns the number of trailing segments that two paths share, or 0 if they are in different partitions of a
 * table.
 */
function countCommonSuffixSegments(loggedPath: string, inputPath: string): number {
  const [loggedSegments, inputSegments] = [loggedPath, inputPath].map((path) => path.split('/').reverse());
  const sharedCount = loggedSegments.findIndex((name, index) => name !== inputSegments[index]);
  if (sharedCount < 0) return loggedSegments.length;
  const [loggedColumn, inputColumn] = [loggedSegments, inputSegments].map(
    (names) => /^[^=]+=/.exec(names[sharedCount] ?? '')?.[0],
  );
  return loggedColumn !== undefined && loggedColumn === inputColumn ? 0 : sharedCount;
}

function findClosestMatch(loggedPath: string, sameNameFiles: InputFile[]): InputFile | undefined {
  const [best, secondBest] = sameNameFiles
    .map((file) => ({ file, score: countCommonSuffixSegments(loggedPath, file.path) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  if (!secondBest || secondBest.score < best.score) return best?.file;
  throw new InputError(
    t('The logged file is ambiguous: both {0} and {1} match its path.', best.file.path, secondBest.file.path),
    {
      path: loggedPath,
      remedy: t('Specify only the file that the task read.'),
    },
  );
}

/**
 * Throws unless both files have the same codec. The file extension selects the codec, and split offsets refer
 * to the stored bytes.
 */
function checkCodec(loggedPath: string, { path }: InputFile): void {
  if (getCodec(loggedPath) === getCodec(path)) return;
  throw new InputError(
    t(
      '{0} cannot replace the logged file {1}: their file extensions select different codecs.',
      getBaseName(path),
      getBaseName(loggedPath),
    ),
    { path, remedy: t('Specify a copy with the same content and file extension.') },
  );
}

/**
 * Returns an input file for each of `loggedPaths`, matched by trailing path segments. If the files were
 * listed individually (`areListedExplicitly`) and the counts are equal, the unmatched files are assigned in
 * order.
 */
export function matchLoggedFiles(
  loggedPaths: string[],
  files: InputFile[],
  areListedExplicitly: boolean,
): InputFile[] {
  const filesByName = Map.groupBy(files, ({ path }) => getBaseName(path));
  const closestMatches = loggedPaths.map((path) =>
    findClosestMatch(path, filesByName.get(getBaseName(path)) ?? []),
  );
  const unmatchedFiles = files.filter(
    (file) => areListedExplicitly && files.length === loggedPaths.length && !closestMatches.includes(file),
  );
  const usedFiles = new Set<InputFile>();
  return loggedPaths.map((path, index) => {
    const file = closestMatches[index] ?? unmatchedFiles.shift();
    if (!file || usedFiles.has(file))
      throw new InputError(t('No input file matches the logged path {0}.', path), {
        path,
        remedy: t(
          "Specify a copy of the file, or a directory that contains all of the task's files under their original names.",
        ),
      });
    usedFiles.add(file);
    checkCodec(path, file);
    return file;
  });
}
