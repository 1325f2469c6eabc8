// Small components and helpers that several views share.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { NameValuePair } from '../../common/data/records';
import {
  type Failure,
  type FailureDetails,
  getCompileErrors,
  type SourceLocation,
} from '../../common/failure';
import { getBaseName } from '../../common/formatting/paths';
import { formatCount } from '../../common/formatting/sizes';
import { SPLIT_COLOR_COUNT, type BackgroundJobName } from '../../common/protocol/messages';
import { postToHost } from '../state/host';
import { changeConf, backgroundJobProgress, toDisplayPath } from '../state/state';
import { EscapedText } from './bytes';

export const getSplitColorClass = (split: number): string => `color-${split % SPLIT_COLOR_COUNT}`;

/**
 * Moves the focus to the record table, or to the format list if there is no table. Call this function before
 * removing the focused button.
 */
export function focusRecords(): void {
  const table = document.querySelector<HTMLElement>('.preview:not(.stale) .record-table .grid');
  (table ?? document.querySelector<HTMLElement>('select.format'))?.focus();
}

export function SplitChip({ split }: { split: number }): ComponentChildren {
  return <span class={`chip ${getSplitColorClass(split)}`}>{formatCount(split)}</span>;
}

/**
 * Returns the display path without the UUID that Spark and Hive put in file names, so that the distinguishing
 * part stays visible.
 */
export const truncatePath = (path: string): string =>
  toDisplayPath(path).replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?<!^.{36})/i, '…');
export const MAX_PATH_WIDTH = 44;

/** Renders a path that is clipped at its start, not its end, if it does not fit. */
export function PathText({ path, suffix }: { path: string; suffix?: string }): ComponentChildren {
  return (
    <span class="path" title={path}>
      <bdi>
        <EscapedText text={truncatePath(path)} />
        {suffix}
      </bdi>
    </span>
  );
}

export function PropertyList({ facts }: { facts: NameValuePair[] }): ComponentChildren {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <>
          <dt>
            <EscapedText text={name} />
          </dt>
          <dd>
            <EscapedText text={value} />
          </dd>
        </>
      ))}
    </dl>
  );
}

export function BackgroundJobProgress({
  kind,
  label,
}: {
  kind: BackgroundJobName;
  label: string;
}): ComponentChildren {
  const fraction = backgroundJobProgress.value[kind];
  if (fraction === undefined) return undefined;
  return (
    <div class="line">
      <span>{label}</span>
      {fraction > 0 ? <progress aria-label={label} value={fraction} /> : <progress aria-label={label} />}
      <button onClick={() => postToHost({ type: 'cancel', backgroundJob: kind })}>{t('Cancel')}</button>
    </div>
  );
}

export function formatLocation({ path, split, record, offset }: FailureDetails): string {
  const parts = [
    path && (toDisplayPath(path) === path ? getBaseName(path) : toDisplayPath(path)),
    split !== undefined &&
      (record === undefined
        ? t('split {0}', split)
        : t('record {0} of split {1}', formatCount(record), split)),
    offset !== undefined && t('byte {0}', formatCount(offset)),
  ];
  return parts.filter(Boolean).join(' · ');
}

export function SourceLink({
  location: { path, line },
  tabIndex,
}: {
  location: SourceLocation;
  tabIndex?: number;
}): ComponentChildren {
  return (
    <button class="link" tabIndex={tabIndex} onClick={() => postToHost({ type: 'openSource', path, line })}>
      {`${path.replace(/.*[\\/]/, '')}:${line}`}
    </button>
  );
}

export function FailureView({
  failure,
  children,
}: {
  failure: Failure;
  children?: ComponentChildren;
}): ComponentChildren {
  const { message, remedy, input, hadoop, fix, action, finding, frames = [] } = failure;
  const compileErrors = getCompileErrors(failure) ?? [];
  const actions = {
    trust: t('Manage Workspace Trust'),
    fetchHadoop: t("Fetch Hadoop's jars"),
    setToken: t('Set a token…'),
    chooseCredentials: t('Choose a profile…'),
    allowWrites: t('Allow real writes…'),
  };
  return (
    <div class="failure" role="alert">
      <p class="message">{message}</p>
      <p class="faint" title={failure.path}>
        <EscapedText
          text={[formatLocation(failure), hadoop && t('Hadoop throws {0}', hadoop)]
            .filter(Boolean)
            .join(' · ')}
        />
      </p>
      {input !== undefined && (
        <p>
          {t('Input')}:{' '}
          <span class="data">
            <EscapedText text={input} />
          </span>
        </p>
      )}
      <p class="line">
        {remedy && <span>{remedy}</span>}
        {fix && (
          <button
            onClick={() => {
              focusRecords();
              changeConf(fix);
            }}
          >
            {t('Apply this fix')}
          </button>
        )}
        {action && (
          <button class="primary" onClick={() => postToHost({ type: 'action', action })}>
            {actions[action]}
          </button>
        )}
        {finding && (
          <button class="link" onClick={() => postToHost({ type: 'openDocs', finding })}>
            {finding}
          </button>
        )}
        {children}
      </p>
      {[...compileErrors, ...frames].map((location) => (
        <p>
          <SourceLink location={location} /> <span class="data">{location.text}</span>
        </p>
      ))}
      {failure.trace && (
        <details>
          <summary>{t('Details')}</summary>
          <pre class="data trace">{failure.trace}</pre>
        </details>
      )}
    </div>
  );
}

export function BoundaryMarker(): ComponentChildren {
  return <span class="cut" role="img" aria-label={t('split boundary')} />;
}

export function RecordText({ record }: { record: { key: string; value: string } }): ComponentChildren {
  return (
    <span class="data">
      <EscapedText text={`${record.key}\t${record.value}`} />
    </span>
  );
}

export const formatProgress = (progress: string): string =>
  t('progress {0}', String(Number(Number(progress).toFixed(4))));
