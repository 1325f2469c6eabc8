import { t } from '@vscode/l10n';
import type { Finding } from '../../common/data/findings';
import type { FileSample } from '../../common/data/inspection';
import { getBaseName } from '../../common/formatting/paths';
import { getCodec, LZO_CODECS } from '../../engine/codecs/registry';
import { CODEC_CLASSES } from '../../engine/conf/keys';
import { createFileScope } from './affected-scope';
import type { FindingContext } from './context';

/**
 * Matches a SequenceFile header up to the length byte of its codec class name: the key and value class names,
 * the compression flag and the block compression flag.
 */
// eslint-disable-next-line no-control-regex -- the pattern matches binary header bytes
const SEQUENCE_HEADER_PATTERN = /^SEQ[\x05\x06][^\0\x01]+\x01[\0\x01]([^])/;

function hasLzoCodecName({ head }: FileSample): boolean {
  const match = SEQUENCE_HEADER_PATTERN.exec(head.toString('latin1', 0, 1024));
  if (!match) return false;
  const start = match[0].length;
  const className = head.toString('latin1', start, start + match[1].charCodeAt(0));
  return LZO_CODECS.some(({ classNames }) => classNames.includes(className));
}

export function* checkLzoDependency({
  plan,
  samples,
  builtinFormat,
}: FindingContext): Generator<Finding, void, void> {
  const isCodecInHeader = builtinFormat?.registration.fileFormat.isContainer;
  const files = isCodecInHeader
    ? samples.filter(hasLzoCodecName).map(({ file }) => file)
    : plan.files.filter(({ path }) => LZO_CODECS.includes(getCodec(path)!));
  if (files.length === 0) return;
  const message = t(
    'Apache Hadoop does not include an LZO codec. A cluster can decompress {0} only if hadoop-lzo is installed and registered in {1}.',
    getBaseName(files[0].path),
    CODEC_CLASSES,
  );
  yield {
    id: 'needs-lzo',
    severity: 'note',
    message,
    ...createFileScope(files, !isCodecInHeader || samples.length === plan.files.length),
  };
}
