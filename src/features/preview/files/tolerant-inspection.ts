// One unreadable file must not fail a view of many files. The failure is reported when the file's split is
// read.
import { t } from '@vscode/l10n';
import type { FileInspection, SyncPoints } from '../../../common/data/inspection';
import type { RowGroup } from '../../../common/data/table';
import { toFailure } from '../../../common/errors';
import type { InputFiles } from '../../../runtimes/contract/runtime';
import { ignoreInputError } from '../../detection/detect-format';

function createErrorInspection(error: unknown): FileInspection {
  ignoreInputError(error);
  return { attributes: [[t('Error'), toFailure(error).message]], metadata: [] };
}

/** Returns `marks` with each of its reads passed through `runRead`. */
export function wrapSyncPoints(
  marks: SyncPoints,
  runRead: <Item>(read: () => Promise<Item[]>) => Promise<Item[]>,
): SyncPoints {
  return {
    label: marks.label,
    listOffsets: (...args) => runRead(() => marks.listOffsets(...args)),
    getRowGroups:
      marks.getRowGroups && ((...args): Promise<RowGroup[]> => runRead(() => marks.getRowGroups!(...args))),
  };
}

/**
 * Wraps `inspect` so that an unreadable file has no `syncPoints`, no `table`, and only its error in
 * `attributes`. Transient failures are still thrown, so that they are never cached.
 */
export function ignoreUnreadableFiles(inspect: InputFiles['inspectFile']): InputFiles['inspectFile'] {
  return async (file) => {
    const { syncPoints, ...inspection } = await inspect(file).catch(createErrorInspection);
    if (!syncPoints) return inspection;
    return {
      ...inspection,
      syncPoints: wrapSyncPoints(syncPoints, async (read) => (await read().catch(ignoreInputError)) ?? []),
    };
  };
}
