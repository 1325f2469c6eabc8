// Shows what a Mapper receives for the selected record in addition to the record's text: the line terminator,
// the unused part of `getBytes()`, and the Streaming input.
import { t } from '@vscode/l10n';
import type { ComponentChildren } from 'preact';
import type { ByteExcerpt, MapperView } from '../../common/data/records';
import { formatByteCount } from '../../common/formatting/counts';
import { formatCount } from '../../common/formatting/sizes';
import { getStreamingInput } from '../../common/formatting/streaming';
import { settings } from '../state/state';
import { DecodedBytes } from '../widgets/bytes';

/** The maximum number of trailing zero bytes that are drawn. */
const MAX_DRAWN_ZEROS = 8;

function PropertyRow({ name, children }: { name: string; children: ComponentChildren }): ComponentChildren {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

const NoteText = ({ text }: { text: string }): ComponentChildren => <p class="faint">{text}</p>;

function ExcerptText({ bytes, length, breaks }: ByteExcerpt & { breaks?: boolean }): ComponentChildren {
  const isTruncated = bytes.length < length;
  return (
    <pre tabIndex={0}>
      <DecodedBytes bytes={bytes} isTruncated={isTruncated} breaks={breaks} />
      {isTruncated && '…'}
    </pre>
  );
}

function BufferTail({ bytes, length }: ByteExcerpt): ComponentChildren {
  if (length === 0) return <NoteText text={t("None: the backing array's length equals getLength().")} />;
  let end = bytes.length;
  while (end > 0 && bytes[end - 1] === '\0') end--;
  return (
    <>
      <ExcerptText bytes={bytes.slice(0, end + MAX_DRAWN_ZEROS)} length={length} />
      <NoteText
        text={t(
          '{0} past getLength(), either unused or stale data from earlier records.',
          formatByteCount(length),
        )}
      />
    </>
  );
}

function formatTailUncertainty(reason: NonNullable<MapperView['tailUncertainty']>): string {
  switch (reason) {
    case 'timeout':
      return t(
        'Unknown: the backing array depends on all earlier records of the split, and replaying them would exceed the timeout.',
      );
    case 'script':
      return t(
        'Unknown: in a TypeScript reader, getBytes() returns only the valid bytes, not the backing array as in Java.',
      );
    case 'read-lengths':
      return t(
        'The backing array can differ on a cluster, where a server or a native codec may return a different byte count per read.',
      );
  }
}

function StreamingLine({ mapper }: { mapper: MapperView }): ComponentChildren {
  const streamingInput = getStreamingInput(settings.value, mapper);
  if (streamingInput.kind === 'unknown')
    return <NoteText text={t("Unknown: the line depends on the class's toString().")} />;
  if (streamingInput.kind === 'binary')
    return <NoteText text={t('No text line: {0} is a binary protocol.', streamingInput.protocol)} />;
  const { bytes, length, lineCount, hasKey } = streamingInput;
  const count = formatCount(lineCount) + (bytes.length < length ? '+' : '');
  return (
    <>
      <ExcerptText bytes={bytes} length={length} breaks />
      {!hasKey && <NoteText text={t('Streaming omits the key.')} />}
      {lineCount > 1 && <NoteText text={t('The Streaming script reads this record as {0} lines.', count)} />}
    </>
  );
}

/** `mapper` is undefined if rereading the split up to the record would take too long. */
export function MapperInputView({ mapper }: { mapper: MapperView | undefined }): ComponentChildren {
  if (!mapper)
    return (
      <NoteText
        text={t(
          'The Mapper input is not shown: replaying the split up to this record would exceed the timeout.',
        )}
      />
    );
  const { terminator, key, value, tailUncertainty } = mapper;
  return (
    <>
      <h3>{t('Mapper input')}</h3>
      <dl class="facts mapper-facts">
        {terminator !== undefined && (
          <PropertyRow name={t('Line terminator')}>
            {terminator === '' ? (
              <NoteText text={t('None')} />
            ) : (
              <pre>
                <DecodedBytes bytes={terminator} />
              </pre>
            )}
          </PropertyRow>
        )}
        {key.tail && (
          <PropertyRow name={t('Unused part of {0}', 'key.getBytes()')}>
            <BufferTail {...key.tail} />
          </PropertyRow>
        )}
        {(value.tail ?? tailUncertainty) && (
          <PropertyRow name={t('Unused part of {0}', value.tail ? 'value.getBytes()' : 'getBytes()')}>
            {value.tail && <BufferTail {...value.tail} />}
            {tailUncertainty && <NoteText text={formatTailUncertainty(tailUncertainty)} />}
          </PropertyRow>
        )}
        <PropertyRow name={t('Streaming input')}>
          <StreamingLine mapper={mapper} />
        </PropertyRow>
      </dl>
    </>
  );
}
