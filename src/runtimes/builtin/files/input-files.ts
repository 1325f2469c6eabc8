import type { InputFile } from '../../../common/data/splits';
import type { FileStatus } from '../../../engine/fs/file-system';
import { JobContext } from '../../../engine/mapreduce/context';
import { listInputStatuses } from '../../../engine/mapreduce/listing';
import { listFiles } from '../../../engine/planners/common';
import { createInputFiles } from '../../contract/file-inspection';
import type { FileListing, InputFiles, FileListingRequest } from '../../contract/runtime';
import { runWithPlanDiagnosis } from '../input-failures';
import { runGuarded, type FormatSandbox } from '../loaded-format';
import type { JobEnvironment } from './environment';

export function toInputFile(file: FileStatus): InputFile {
  return { path: file.getPath().toString(), length: file.getLen(), blockSize: file.getBlockSize() };
}

function listInputFiles(environment: JobEnvironment, { paths, conf }: FileListingRequest): FileListing {
  const context = new JobContext(environment.createConfiguration(conf, paths));
  const files = listFiles({ listStatus: () => listInputStatuses(context, undefined) }, context);
  return { files: files.map(toInputFile), skippedFiles: context.skippedFiles };
}

/** `throwIfCancelled` is called before each operation. */
export function createBuiltinInputFiles(
  environment: JobEnvironment,
  sandbox: FormatSandbox,
  throwIfCancelled: () => void,
): InputFiles {
  const runOperation = <Result>(operation: () => Result): Promise<Result> =>
    new Promise((resolve) => {
      throwIfCancelled();
      resolve(runGuarded(sandbox, operation));
    });
  return createInputFiles(environment.job, {
    listFiles: (request = {}) =>
      runOperation(() => runWithPlanDiagnosis(environment, () => listInputFiles(environment, request))),
    readBytes: (path, start, length) => runOperation(() => environment.readBytes(path, start, length)),
  });
}
