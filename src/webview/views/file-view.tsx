import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { PreviewSummary } from '../../common/data/preview';
import type { NameValuePair } from '../../common/data/records';
import type { SkippedFile } from '../../common/data/splits';
import { formatOmittedCount } from '../../common/formatting/counts';
import { formatCount } from '../../common/formatting/sizes';
import { navigateToRecord } from '../state/records';
import { selectedSplit, toDisplayPath } from '../state/state';
import { useQuery } from '../state/use-query';
import { EscapedText } from '../widgets/bytes';
import { PropertyList } from '../widgets/common';
import { SchemaTable } from './schema-table';
import { formatHosts } from './split-list';

const MAX_LISTED_PARTS = 200;

export function formatSkipReason(reason: SkippedFile['reason']): string {
  return {
    hidden: t('its name begins with "_" or "."'),
    filter: t("the format's path filter rejects it"),
    directory: t('it is a subdirectory'),
    suffix: t('its name does not end in .avro'),
    empty: t('it is empty'),
    copying: t('it is still being copied'),
    glob: t('pathGlobFilter does not match its name'),
    nested: t('it is in a subdirectory that is not a partition'),
    unpartitioned: t('it is outside the partition directories'),
    uncommitted: t("the streaming sink's log does not list it"),
    unreachable: t('the keys of its objects are not valid Hadoop paths'),
    loop: t('it is a symbolic link to a parent directory'),
  }[reason];
}

function OmittedCount({
  listedCount,
  totalCount,
}: {
  listedCount: number;
  totalCount: number;
}): ComponentChildren {
  return listedCount < totalCount && <p class="faint">{formatOmittedCount(listedCount, totalCount)}</p>;
}

/**
 * The length of a SequenceFile sync entry (the escape and the sync marker). The next record starts this many
 * bytes after an offset in `syncPoints`.
 */
const SYNC_ENTRY_BYTES = 20;

/** Shows the selected split, its file, and the files that the listing skipped. */
export function FileView({ summary }: { summary: PreviewSummary }): ComponentChildren {
  const splitIndex = summary.splitCount > 0 ? selectedSplit.value : undefined;
  const file = useQuery('file', splitIndex === undefined ? undefined : [splitIndex]).response;
  const split = useQuery('splits', splitIndex === undefined ? undefined : [splitIndex, 1]).response?.at(0);
  const parts =
    split?.parts
      .slice(0, MAX_LISTED_PARTS)
      .map(({ path, start, length }): NameValuePair => [
        toDisplayPath(path),
        `${formatCount(start)} + ${formatCount(length)}`,
      ]) ?? [];
  return (
    <div>
      {summary.skippedCount > 0 && (
        <>
          <h2>{t('Skipped: {0}', formatCount(summary.skippedCount))}</h2>
          <PropertyList
            facts={summary.skippedFiles.map(({ path, reason }) => [
              toDisplayPath(path),
              formatSkipReason(reason),
            ])}
          />
          <OmittedCount listedCount={summary.skippedFiles.length} totalCount={summary.skippedCount} />
        </>
      )}
      {file && (
        <>
          <h2 title={file.path}>
            <EscapedText text={toDisplayPath(file.path)} />
          </h2>
          <PropertyList facts={file.attributes} />
          {file.columns && file.columns.length > 0 && (
            <>
              <SchemaTable columns={file.columns} />
              <OmittedCount listedCount={file.columns.length} totalCount={file.columnCount!} />
            </>
          )}
          {file.metadata.length > 0 && (
            <>
              <h3>{t('Metadata')}</h3>
              <PropertyList facts={file.metadata} />
            </>
          )}
          {file.syncPoints && (
            <>
              <h3>{file.syncPoints.label}</h3>
              <p class="line">
                {file.syncPoints.offsets.map((byte) => (
                  <button
                    class="link"
                    onClick={() =>
                      void navigateToRecord({
                        path: file.path,
                        byte: byte + (file.columns ? 0 : SYNC_ENTRY_BYTES),
                      })
                    }
                  >
                    {formatCount(byte)}
                  </button>
                ))}
                {!file.syncPoints.isComplete ? '…' : file.syncPoints.offsets.length === 0 && t('None')}
              </p>
            </>
          )}
        </>
      )}
      {split && (
        <>
          <h2>{t('Split {0}', formatCount(split.index))}</h2>
          <PropertyList facts={[...parts, [t('Hosts'), formatHosts(split) || t('None')]]} />
          <OmittedCount listedCount={parts.length} totalCount={split.parts.length} />
        </>
      )}
    </div>
  );
}
