// Sends prefetch hints to remote file systems for the splits that are about to be read.
import type { SplitPart } from '../../../common/data/splits';
import { getDisplayColumnFilter } from '../../../engine/conf/columns';
import type { Configuration } from '../../../engine/conf/configuration';
import { ORC_INCLUDE_COLUMNS, READER_SCHEMA_KEYS } from '../../../engine/conf/keys';
import { ORC_FILE_FORMAT } from '../../../engine/formats/orc/file-format';
import { PARQUET_FILE_FORMAT } from '../../../engine/formats/parquet/file-format';
import type { FileStatus, ContentPrefetchHint } from '../../../engine/fs/file-system';
import type { InputSplit, SplitList } from '../../../engine/mapreduce/split';
import { findBuiltinFormat } from '../../../engine/registry/formats';
import type { ReadContext } from '../loaded-format';
import { getSplitParts } from '../split-info';

function getColumnSelection(format: string, conf: Configuration): ContentPrefetchHint['columns'] {
  const content = findBuiltinFormat(format)?.registration.fileFormat;
  if (content !== PARQUET_FILE_FORMAT && content !== ORC_FILE_FORMAT) return undefined;
  const hasProjection = [ORC_INCLUDE_COLUMNS, ...READER_SCHEMA_KEYS].some(
    (key) => conf.getRaw(key) !== undefined,
  );
  return hasProjection || getDisplayColumnFilter(conf) ? 'some' : 'all';
}

/**
 * Prefetches only the opened split at first. Once two consecutive splits have been opened, the scheduler
 * assumes a sequential scan and also prefetches the remaining splits.
 */
export class PrefetchScheduler {
  private previousIndex?: number;
  private hasHintedRemainingSplits = false;

  /**
   * `files` are the files that the splits were computed from, in order. `endIndex` is the index of the first
   * split that will not be read.
   */
  constructor(
    private readonly readContext: Pick<ReadContext, 'environment' | 'conf'>,
    private readonly splits: SplitList,
    private readonly files: FileStatus[],
    private readonly endIndex = splits.length,
  ) {}

  onOpenSplit(index: number, split: InputSplit): void {
    const { previousIndex } = this;
    const { environment, conf } = this.readContext;
    if (environment.remoteFileSystems.length === 0 || index === previousIndex) return;
    const isSequential = index - 1 === previousIndex;
    const isAlreadyHinted = isSequential && this.hasHintedRemainingSplits;
    const shouldHintRemainingSplits =
      isSequential && (Array.isArray(this.splits) || this.endIndex === this.splits.length);
    this.previousIndex = index;
    this.hasHintedRemainingSplits = shouldHintRemainingSplits;
    if (isAlreadyHinted) return;
    const columns = getColumnSelection(environment.job.format, conf);
    for (const fileSystem of environment.remoteFileSystems)
      fileSystem.prefetchContent({
        parts: shouldHintRemainingSplits ? this.iterateParts(index, split) : getSplitParts(split),
        isSequential,
        columns,
      });
  }

  private *iterateParts(index: number, split: InputSplit): Generator<SplitPart> {
    const { splits, files } = this;
    if (Array.isArray(splits)) {
      for (let splitIndex = index; splitIndex < this.endIndex; splitIndex++)
        yield* getSplitParts(splits[splitIndex] as InputSplit);
      return;
    }
    // Lazily computed splits cover their files completely, and computing a split may require a read, so file
    // ranges are yielded instead.
    const [firstPart] = getSplitParts(split);
    const firstFileIndex = files.findIndex((file) => file.getPath().toString() === firstPart.path);
    if (firstFileIndex < 0) yield firstPart;
    for (let fileIndex = firstFileIndex; firstFileIndex >= 0 && fileIndex < files.length; fileIndex++) {
      const start = fileIndex === firstFileIndex ? firstPart.start : 0;
      yield { path: files[fileIndex].getPath().toString(), start, length: files[fileIndex].getLen() - start };
    }
  }
}
