// Performs the unsplit read that is an audit's reference, and detects when that read is unreliable.
import { t } from '@vscode/l10n';
import type { RecordDigest, DigestSelection } from '../../common/data/digest';
import type { SplitPlan } from '../../common/data/plan';
import type { InputFile, SplitPart } from '../../common/data/splits';
import { toError } from '../../common/errors';
import { getBaseName } from '../../common/formatting/paths';
import { getCodec } from '../../engine/codecs/registry';
import { escapeGlob } from '../../engine/fs/glob';
import { getPlanner } from '../../engine/registry/planners';
import { MAX_LISTED_SPLITS } from '../../engine/validation/limits';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { compareDigests, inferKeyDeltaLimit, type ReferenceRead } from './compare';

/** In a file of up to this size, buffered read-ahead can hide that a reader stops early. */
const MAX_BUFFERED_FILE_BYTES = 4 * 2 ** 20;
const MAX_SHORT_READ_FILES = 24;
const MAX_SHORT_READ_TOTAL_BYTES = 16 * 2 ** 20;

export async function computeDigest(
  plannedJob: PlannedJob,
  selection: DigestSelection,
): Promise<RecordDigest> {
  return (await plannedJob.computeDigests({ selections: [selection] }))[0];
}

async function readReference(
  plannedJob: PlannedJob,
  selection: DigestSelection,
  files: InputFile[],
): Promise<ReferenceRead> {
  const digest = await computeDigest(plannedJob, { ...selection, includeFileCounts: true });
  return { selection, digest, keyRule: inferKeyDeltaLimit(digest, files) };
}

/** The 75% and 90% thresholds allow for a header, trailer or short last block that a correct reader skips. */
const isIncompleteRead = (bytesRead: number, fileLength: number): boolean =>
  bytesRead > 0 && bytesRead < (fileLength < 1024 ? 0.75 : 0.9) * fileLength;

/**
 * Returns a message that names the first file that the reader left substantially unread, if any. A reader
 * that bypasses Hadoop's FileSystem reports no bytes read, and is not checked.
 */
export async function describeIncompleteRead(
  plannedJob: PlannedJob,
  files: InputFile[],
  { selection, digest }: ReferenceRead,
): Promise<string | undefined> {
  const formatMessage = ({ path, length }: InputFile, bytesRead: number): string =>
    t(
      'The reader stops after {0}% of {1} even when the file is not split, so the remaining bytes were not audited.',
      Math.round((100 * bytesRead) / length),
      getBaseName(path),
    );
  const getFileCounts = ({ path }: InputFile): { recordCount: number; bytesRead: number } =>
    digest.files?.[path] ?? { recordCount: 0, bytesRead: 0 };
  const incompleteFile = files.find((file) => isIncompleteRead(getFileCounts(file).bytesRead, file.length));
  if (incompleteFile) return formatMessage(incompleteFile, getFileCounts(incompleteFile).bytesRead);

  // Check compressed files first, because a reader is most likely to miscount bytes in them.
  const smallFiles = files
    .filter((file) => file.length <= MAX_BUFFERED_FILE_BYTES && getFileCounts(file).bytesRead > 0)
    .sort((a, b) => Number(!getCodec(a.path)) - Number(!getCodec(b.path)) || b.length - a.length);
  let remainingBytes = MAX_SHORT_READ_TOTAL_BYTES;
  for (const file of smallFiles.slice(0, MAX_SHORT_READ_FILES)) {
    remainingBytes -= file.length;
    if (remainingBytes < 0) break;
    const { count, bytesRead, failure } = await computeDigest(plannedJob, {
      conf: selection.conf,
      paths: [escapeGlob(file.path)],
      parts: selection.parts?.filter(({ path }) => path === file.path),
      maxReadBytes: Math.min(4096, Math.ceil(file.length / 64)),
    });
    // A reader that mishandles short reads returns a different record count, which makes this check
    // inconclusive.
    if (!failure && count === getFileCounts(file).recordCount && isIncompleteRead(bytesRead, file.length))
      return formatMessage(file, bytesRead);
  }
  return undefined;
}

/**
 * Returns whether the split offsets of `file` are computed without regard to its content, so that the reader
 * must find the record boundaries itself.
 */
async function areSplitOffsetsContentIndependent(
  plannedJob: PlannedJob,
  parts: SplitPart[],
  file: InputFile,
): Promise<boolean> {
  const [{ length: size }, lastPart] = [parts[0], parts.at(-1)!];
  if (parts.slice(1, -1).some(({ length }) => Math.abs(length - size) > 1)) return false;
  const head = await plannedJob.inputFiles.readBytes(file.path, 0, 4096);
  const isText = head.includes(10) && !head.includes(0);
  if (!isText) return parts.length > 2 && (lastPart.length !== size || lastPart.start + size < file.length);
  // Equal-length splits of a text file may be single lines or groups of lines, in which case every split
  // boundary is at a line end.
  for (const { start } of parts.slice(1, 16))
    if (!(await plannedJob.inputFiles.readBytes(file.path, Math.max(0, start - 1), 2)).includes(10))
      return true;
  return parts.length > 2 && lastPart.length !== size;
}

/**
 * Chooses the reference for a format that splits a file regardless of its configuration. Reads one synthetic
 * split over each entire file, and uses that read only if the reader can process such a split. Otherwise uses
 * `plannedRead`.
 */
async function readMergedSplits(
  plannedJob: PlannedJob,
  plan: SplitPlan,
  plannedRead: ReferenceRead,
): Promise<{ reference: ReferenceRead; inconclusiveReason?: string }> {
  const { files } = plan;
  const { splitParts = [] } = await computeDigest(plannedJob, {
    ...plannedRead.selection,
    planOnly: true,
    range: [0, MAX_LISTED_SPLITS],
  });
  const partsByPath = new Map(files.map(({ path }) => [path, [] as SplitPart[]]));
  const allParts = splitParts.flat();
  for (const part of allParts) partsByPath.get(part.path)?.push(part);
  // A file that appears twice in the input paths is correctly read twice.
  const hasDuplicateInput =
    new Set(allParts.map(({ path, start }) => `${start} ${path}`)).size < allParts.length;
  const plannedFiles = files.filter(({ path }) => partsByPath.get(path)!.length > 0);
  if (
    allParts.length <= plannedFiles.length ||
    hasDuplicateInput ||
    splitParts.some(({ length }) => length === 0)
  )
    return { reference: plannedRead };

  const getSortedParts = ({ path }: InputFile): SplitPart[] =>
    partsByPath.get(path)!.sort((a, b) => a.start - b.start);
  const fileWithMaxParts = plannedFiles.reduce((a, b) =>
    getSortedParts(b).length > getSortedParts(a).length ? b : a,
  );
  const ignoresContent =
    getPlanner(plan).packsFiles ||
    (await areSplitOffsetsContentIndependent(plannedJob, getSortedParts(fileWithMaxParts), fileWithMaxParts));
  const parts = plannedFiles.map((file) => {
    const [{ start }, lastPart] = [getSortedParts(file)[0], getSortedParts(file).at(-1)!];
    return {
      path: file.path,
      start,
      length: (ignoresContent ? file.length : lastPart.start + lastPart.length) - start,
    };
  });
  const mergedRead = await readReference(plannedJob, { parts }, files);
  const isOneRecordPerSplit =
    plannedRead.digest.count === allParts.length && mergedRead.digest.count <= parts.length;
  if (mergedRead.digest.failure || isOneRecordPerSplit) return { reference: plannedRead };
  if (compareDigests(plannedRead.digest, mergedRead.digest, mergedRead.keyRule) !== 'different')
    return { reference: mergedRead };
  if (await describeIncompleteRead(plannedJob, files, mergedRead)) return { reference: plannedRead };
  if (ignoresContent) return { reference: mergedRead };
  const inconclusiveReason = t(
    "The format's splits produce different records ({0} in total) than one split per file ({1} in total). The format never plans a whole-file split, so either result may be correct.",
    plannedRead.digest.count,
    mergedRead.digest.count,
  );
  return { reference: plannedRead, inconclusiveReason };
}

/**
 * Reads the input unsplit. Throws if that read fails, because an unreadable input is an error rather than a
 * verdict.
 */
export async function readUnsplitInput(
  plannedJob: PlannedJob,
): Promise<{ reference: ReferenceRead; inconclusiveReason?: string }> {
  const { plan } = plannedJob;
  const planner = getPlanner(plan);
  const plannedRead = await readReference(plannedJob, { conf: planner.getUnsplitConf(plan) }, plan.files);
  const hasSplitFile = Object.values(plannedRead.digest.files ?? {}).some(({ partCount }) => partCount > 1);
  const result =
    planner.runsUserCode || hasSplitFile
      ? await readMergedSplits(plannedJob, plan, plannedRead)
      : { reference: plannedRead };
  if (result.reference.digest.failure) throw toError(result.reference.digest.failure);
  return result;
}
