// Navigation from a finding or failure to the records and files that it refers to.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { FileLocation, Finding } from '../../common/data/findings';
import type { FailedFileSummary } from '../../common/failure';
import { formatFileCount, formatOmittedCount, formatRecordCount } from '../../common/formatting/counts';
import { formatCount } from '../../common/formatting/sizes';
import { navigateToRecord } from '../state/records';
import { tab, toDisplayPath } from '../state/state';
import { EscapedText } from '../widgets/bytes';
import { formatLocation } from '../widgets/common';

export function showLocation({ path, offset, split, record }: Partial<FileLocation>): void {
  tab.value = 'record';
  // A record index can be wrong if the reader counted lines that it dropped, so an offset takes precedence.
  const isByRecordIndex = offset === undefined && split !== undefined;
  void navigateToRecord(isByRecordIndex ? { split, ordinal: record ?? 0 } : { path, byte: offset ?? 0 });
}

/** The locations of a finding, and the index of the location that was shown last. */
interface LocationNavigator {
  locations: FileLocation[];
  currentIndex?: number;
  showIndex: (index: number) => void;
}

export function useLocationNavigator({ places: listedLocations, path, offset }: Finding): LocationNavigator {
  const [currentIndex, setCurrentIndex] = useState<number>();
  const locations = listedLocations ?? (path !== undefined && offset !== undefined ? [{ path, offset }] : []);
  const showIndex = (index: number): void => {
    const wrappedIndex = (index + locations.length) % locations.length;
    setCurrentIndex(wrappedIndex);
    showLocation(locations[wrappedIndex]);
  };
  return { locations, currentIndex, showIndex };
}

export function LocationStepper({
  navigator: { locations, currentIndex, showIndex },
}: {
  navigator: LocationNavigator;
}): ComponentChildren {
  if (locations.length === 0) return undefined;
  const isStepping = currentIndex !== undefined && locations.length > 1;
  return (
    <>
      {isStepping && (
        <>
          <span class="faint" role="status">
            {t('{0} of {1}', formatCount(currentIndex + 1), formatCount(locations.length))}
          </span>
          <button onClick={() => showIndex(currentIndex - 1)}>{t('Previous')}</button>
        </>
      )}
      <button key="next" onClick={() => showIndex(isStepping ? currentIndex + 1 : 0)}>
        {isStepping ? t('Next') : t('Show')}
      </button>
    </>
  );
}

interface FileListEntry {
  path: string;
  text?: string;
  onSelect: () => void;
}

/** Renders `entries` only while the list is open, since there may be 1,000 entries. */
function FileList({ entries, count }: { entries: FileListEntry[]; count: number }): ComponentChildren {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="file-list" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{formatFileCount(count)}</summary>
      {isOpen && (
        <ul>
          {entries.map(({ path, text, onSelect }) => (
            <li>
              <button class="link" title={path} onClick={onSelect}>
                <EscapedText text={toDisplayPath(path)} />
              </button>{' '}
              {text && <EscapedText text={text} />}
            </li>
          ))}
          {entries.length < count && <li class="faint">{formatOmittedCount(entries.length, count)}</li>}
        </ul>
      )}
    </details>
  );
}

export function AffectedFiles({
  navigator: { locations, showIndex },
  count = 0,
}: {
  navigator: LocationNavigator;
  count?: number;
}): ComponentChildren {
  if (count < 2) return undefined;
  const entries = locations.flatMap(({ path, count: records }, index) =>
    path === locations[index - 1]?.path
      ? []
      : { path, text: records ? formatRecordCount(records) : undefined, onSelect: () => showIndex(index) },
  );
  return <FileList entries={entries} count={count} />;
}

/**
 * A file that follows another corrupt file in its split has no record to show, so its link navigates to that
 * split.
 */
export function FailedFiles({ failures }: { failures?: FailedFileSummary }): ComponentChildren {
  if (!failures || failures.count < 2) return undefined;
  const entries = failures.firstFailures.map(({ path = '', message, remedy, ...location }) => ({
    path,
    text: [`${formatLocation(location)}:`, message.split('\n')[0], remedy].filter(Boolean).join(' '),
    onSelect: () => showLocation({ split: location.split, record: location.record }),
  }));
  return <FileList entries={entries} count={failures.count} />;
}
