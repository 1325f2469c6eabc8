// Detects the InputFormat of an input from the magic bytes of its files.
import { ConsentRequiredError } from '../../common/consent';
import type { Conf, Job } from '../../common/data/job';
import type { InputFile } from '../../common/data/splits';
import { InputError, toFailure } from '../../common/errors';
import { getBaseName } from '../../common/formatting/paths';
import { createDetachedConfiguration } from '../../engine/conf/configuration';
import { IGNORE_SUBDIRS, INPUT_DIR_RECURSIVE } from '../../engine/conf/keys';
import { toExactPattern } from '../../engine/fs/input-paths';
import { isSubdirectoryFailure } from '../../engine/planners/planner';
import { BUILTIN_FILE_FORMATS, findBuiltinFormat, getFormatFamily } from '../../engine/registry/formats';
import type {
  FileListing,
  InputFiles,
  PlannedJob,
  PlanOptions,
  Runtime,
} from '../../runtimes/contract/runtime';
import {
  createTableError,
  findEnclosingTable,
  findTableDirectory,
  type TableDirectory,
} from '../findings/files/table-directory';

/** The InputFormat for files that have no recognized magic bytes. */
export const DEFAULT_FORMAT = 'TextInputFormat';
/**
 * The number of bytes read for detection. The count exceeds the length of every magic number, because a text
 * file can start with the same characters as a magic number.
 */
export const DETECTION_SAMPLE_BYTES = 4096;
/** The maximum number of directory listings in a search of subdirectories. */
const MAX_LISTINGS = 16;
/**
 * The maximum number of files that detection tries to read. Each unreadable file costs a request, and all
 * files may be unreadable.
 */
const MAX_SNIFFED_FILES = 8;
const RECURSIVE_LISTING_CONF = { [INPUT_DIR_RECURSIVE]: 'true' };

/** The detected InputFormat, and the other changes that the job needs to read the input. */
export interface DetectedFormat {
  format: string;
  /** The path and file type of the file that identified the format. Undefined if no file was recognized. */
  sourceFile?: { path: string; name: string };
  /** Configuration properties to add to the job. */
  conf?: Conf;
  /** Replacement input paths: the `data` files of MapFiles, whose `index` files contain no records. */
  files?: string[];
}

/**
 * A file listing. `level` is its scope: the job's input paths, a direct subdirectory, another part of the
 * directory tree, or the entire tree.
 */
interface DetectionListing {
  files: InputFile[];
  level: 'input' | 'subdirectory' | 'part' | 'all';
  table?: TableDirectory;
}

/**
 * Returns the file type and the InputFormat for a file whose first bytes are `head`, or undefined if they are
 * not recognized.
 */
export function detectFileKind(head: Buffer): { name: string; format: string } | undefined {
  return BUILTIN_FILE_FORMATS.map((content) =>
    content.detectFormat?.(head.subarray(0, DETECTION_SAMPLE_BYTES)),
  ).find(Boolean);
}

const getFileFormat = (format: string): (typeof BUILTIN_FILE_FORMATS)[number] | undefined =>
  findBuiltinFormat(format)?.registration.fileFormat;

const findFirstNonEmptyFile = (files: InputFile[]): InputFile | undefined =>
  files.find(({ length }) => length > 0);

/**
 * Returns undefined for an `InputError`, which the job reports later when it runs. Rethrows a transient
 * error, because ignoring it could let the job run with the wrong format. Also rethrows
 * `ConsentRequiredError`, which is not an error in the input.
 */
export function ignoreInputError(error: unknown): undefined {
  if (
    error instanceof InputError &&
    error.details.kind !== 'transient' &&
    !(error instanceof ConsentRequiredError)
  )
    return undefined;
  throw error;
}

async function createRecursiveListing(inputFiles: InputFiles): Promise<DetectionListing> {
  const listing = await inputFiles.listFiles({ conf: RECURSIVE_LISTING_CONF });
  return { files: listing.files, level: 'all', table: findTableDirectory(listing) };
}

/**
 * Searches depth-first for a table or a directory with a non-empty file. A table can have too many
 * directories for a full recursive listing.
 */
async function searchSubdirectories(inputFiles: InputFiles, job: Job): Promise<DetectionListing | undefined> {
  const pendingDirectories = [{ paths: job.paths, depth: 0 }];
  for (let listingCount = 0; listingCount < MAX_LISTINGS && pendingDirectories.length > 0; listingCount++) {
    const { paths, depth } = pendingDirectories.shift()!;
    const { files, skippedFiles } = await inputFiles.listFiles({ paths });
    const level = depth === 1 ? 'subdirectory' : 'part';
    let table = findTableDirectory({ files, skippedFiles });
    // An Iceberg table can only be recognized by the files in its `metadata` subdirectory.
    const metadataDirectory = skippedFiles.find(
      ({ path, reason }) => reason === 'directory' && getBaseName(path) === 'metadata',
    );
    if (metadataDirectory) {
      const listing = await inputFiles.listFiles({ paths: [toExactPattern(metadataDirectory.path)] });
      table ??= findTableDirectory({ files: [], skippedFiles: listing.files });
    }
    if (table ?? findFirstNonEmptyFile(files)) return { files, level, table };
    const subdirectories = skippedFiles.filter(({ reason }) => reason === 'directory').slice(0, MAX_LISTINGS);
    pendingDirectories.unshift(
      ...subdirectories.map(({ path }) => ({ paths: [toExactPattern(path)], depth: depth + 1 })),
    );
  }
  return undefined;
}

/**
 * Returns the paths of the `data` files if every file in `files` belongs to a MapFile, otherwise undefined.
 */
function findMapFileDataPaths(files: InputFile[]): string[] | undefined {
  const findPathsByName = (name: string): string[] =>
    files.map(({ path }) => path).filter((path) => getBaseName(path) === name);
  const [dataPaths, indexPaths, bloomFilterPaths] = ['data', 'index', 'bloom'].map(findPathsByName);
  const hasOnlyMapFiles = dataPaths.length + indexPaths.length + bloomFilterPaths.length === files.length;
  return hasOnlyMapFiles && dataPaths.length > 0 && dataPaths.length === indexPaths.length
    ? dataPaths
    : undefined;
}

/** Returns the path and the first `DETECTION_SAMPLE_BYTES` bytes of the first readable, non-empty file. */
async function readFirstFileHeader(
  inputFiles: InputFiles,
  files: InputFile[],
): Promise<{ path: string; head: Buffer } | undefined> {
  for (const { path } of files.filter(({ length }) => length > 0).slice(0, MAX_SNIFFED_FILES)) {
    const head = await inputFiles.readBytes(path, 0, DETECTION_SAMPLE_BYTES).catch(ignoreInputError);
    if (head) return { path, head };
  }
  return undefined;
}

/** Detects the format of all `files` from the first readable, non-empty file. */
async function detectFormatFromFiles(
  inputFiles: InputFiles,
  job: Job,
  { files, level }: DetectionListing,
): Promise<DetectedFormat | undefined> {
  const firstFile = await readFirstFileHeader(inputFiles, files);
  const kind = firstFile && detectFileKind(firstFile.head);
  if (!kind) return undefined;
  const { path } = firstFile;
  // Keep `job.format` if it reads the same file type as the detected format.
  const format = getFileFormat(kind.format) === getFileFormat(job.format) ? job.format : kind.format;
  if (kind.name !== 'SequenceFile' || !findMapFileDataPaths(files)) {
    const needsRecursiveListing =
      level !== 'input' && !getFormatFamily(format).discoversPartitions && !(INPUT_DIR_RECURSIVE in job.conf);
    return {
      format,
      sourceFile: { path, name: kind.name },
      conf: needsRecursiveListing ? RECURSIVE_LISTING_CONF : undefined,
    };
  }
  const sourceFile = { path: path.slice(0, path.lastIndexOf('/')), name: 'MapFile' };
  // SequenceFileInputFormat treats a direct subdirectory as a MapFile, but not an input path itself or a
  // deeper directory.
  if (level === 'subdirectory') return { format, sourceFile };
  const allFiles = level === 'part' ? (await createRecursiveListing(inputFiles)).files : files;
  return { format, sourceFile, files: findMapFileDataPaths(allFiles) };
}

/** Detects the format of `detectionListing.files`. Throws if the files belong to a table format. */
async function detectFormat(
  inputFiles: InputFiles,
  job: Job,
  detectionListing: DetectionListing | undefined,
): Promise<DetectedFormat | undefined> {
  if (!detectionListing) return undefined;
  const table =
    detectionListing.table ?? (await findEnclosingTable(job, detectionListing.files, inputFiles.readBytes));
  if (table) throw createTableError(table);
  return detectFormatFromFiles(inputFiles, job, detectionListing);
}

const toDetectionListing = (listing: FileListing): DetectionListing => ({
  files: listing.files,
  level: 'input',
  table: findTableDirectory(listing),
});

/**
 * Detects the format from a listing, without planning, because a container format can fail to plan files of
 * another type.
 */
async function detectFormatFromListing(
  runtime: Runtime,
  job: Job,
  options: PlanOptions,
): Promise<DetectedFormat> {
  using inputFiles = runtime.openInputFiles(job, options);
  const listing = await inputFiles.listFiles();
  const hasSubdirectory = listing.skippedFiles.some(({ reason }) => reason === 'directory');
  const detectionListing =
    hasSubdirectory && !createDetachedConfiguration(job.conf).getBoolean(IGNORE_SUBDIRS, false)
      ? await searchSubdirectories(inputFiles, job).catch(ignoreInputError)
      : toDetectionListing(listing);
  return (await detectFormat(inputFiles, job, detectionListing)) ?? { format: DEFAULT_FORMAT };
}

/**
 * Verifies `job.format`, a provisional built-in format. Returns the planned job if detection finds no format,
 * and otherwise the detected format to plan with. For a text format, the plan also serves as the listing, so
 * the input is listed once.
 */
export async function planJobOrDetectFormat(
  runtime: Runtime,
  job: Job,
  options: PlanOptions = {},
): Promise<{ plannedJob: PlannedJob } | { detected: DetectedFormat }> {
  if (getFileFormat(job.format)?.isContainer)
    return { detected: await detectFormatFromListing(runtime, job, options) };
  let plannedJob: PlannedJob;
  try {
    plannedJob = await runtime.planJob(job, options);
  } catch (error) {
    if (!(error instanceof InputError) || !isSubdirectoryFailure(toFailure(error))) throw error;
    using inputFiles = runtime.openInputFiles(job, options);
    const detectionListing = await searchSubdirectories(inputFiles, job).catch(ignoreInputError);
    const detected = await detectFormat(inputFiles, job, detectionListing);
    if (!detected) throw error;
    return { detected };
  }
  const detected = await detectFormat(plannedJob.inputFiles, job, toDetectionListing(plannedJob.plan));
  if (!detected) return { plannedJob };
  plannedJob.dispose();
  return { detected };
}

export function applyDetectedFormat(job: Job, { format, conf, files }: DetectedFormat): Job {
  return { ...job, format, conf: { ...job.conf, ...conf }, paths: files?.map(toExactPattern) ?? job.paths };
}
