import type { Cursor } from '../../common/data/batch';
import type { Job } from '../../common/data/job';
import type { LocalFileReference, SplitPart } from '../../common/data/splits';
import { type FileAccessOptions, JobEnvironment } from './files/environment';
import { loadBuiltinFormat, NO_SANDBOX, type ReadContext } from './loaded-format';
import { openCursor } from './open-cursor';
import { RecordPacker } from './records/record-packer';
import { SplitCursor } from './split-cursor';
import { createSplitFromParts } from './split-info';

/** Reads parts of a built-in format's splits that were planned on another thread. */
export class PartReader {
  private readonly context: ReadContext;

  /** `isCombined` is true if the job's splits are CombineFileSplits. */
  constructor(
    job: Job,
    options: FileAccessOptions,
    private readonly isCombined: boolean,
  ) {
    const environment = new JobEnvironment(job, options);
    // Disable `decodeAhead`, because the worker pool already uses the other cores.
    environment.decodeAhead = undefined;
    environment.usesSubSplits = true;
    this.context = {
      ...loadBuiltinFormat(job),
      isBuiltin: true,
      conf: environment.createConfiguration(),
      environment,
      sandbox: NO_SANDBOX,
      packer: new RecordPacker(),
    };
  }

  /** Sets the planned versions of the files that are read next. */
  setExpectedFiles(files: LocalFileReference[]): void {
    this.context.environment.getLocalFileSystem(this.context.conf).setPlannedFileVersions(files);
  }

  openReader(splitIndex: number, parts: SplitPart[]): Promise<Cursor> {
    return openCursor(
      new SplitCursor(this.context, createSplitFromParts(parts, this.isCombined), splitIndex),
      this.context,
    );
  }
}
