import { t } from '@vscode/l10n';
import { closest, distance } from 'fastest-levenshtein';
import type { Finding } from '../../../common/data/findings';
import { CODECS } from '../../../engine/codecs/registry';
import { CODEC_CLASSES } from '../../../engine/conf/keys';
import { getPlanner } from '../../../engine/registry/planners';
import type { FindingContext } from '../context';

const HADOOP_PACKAGE = 'org.apache.hadoop.io.compress.';
const KNOWN_CODEC_CLASSES = [
  ...CODECS.flatMap(({ classNames }) => classNames),
  `${HADOOP_PACKAGE}PassthroughCodec`,
];
const MAX_EDIT_DISTANCE = 3;

const getSimpleClassName = (className: string): string => className.slice(className.lastIndexOf('.') + 1);

function suggestCodecClass(name: string): string | undefined {
  const closestClass = closest(name, KNOWN_CODEC_CLASSES);
  if (distance(name, closestClass) <= MAX_EDIT_DISTANCE) return closestClass;
  return KNOWN_CODEC_CLASSES.find(
    (className) => getSimpleClassName(className).toLowerCase() === name.toLowerCase(),
  );
}

/**
 * Reports an unknown class in `io.compression.codecs`. A format that selects a codec by file suffix first
 * loads every listed class. Skipped on the JVM, where the job itself reports the error.
 */
export function* findUnknownCodecs({
  conf,
  plan,
  builtinFormat,
}: FindingContext): Generator<Finding, void, void> {
  if (!builtinFormat || plan.javaClass) return;
  const { fileFormat } = builtinFormat.registration;
  if (fileFormat.isContainer && (!builtinFormat.family.hasInputFormat || !getPlanner(plan).packsFiles))
    return;
  const listedClasses = conf
    .get(CODEC_CLASSES, '')
    .split(',')
    .map((name) => name.trim())
    .filter(Boolean);
  const name = listedClasses.find((className) => !KNOWN_CODEC_CLASSES.includes(className));
  if (name === undefined) return;
  const suggestedClass = suggestCodecClass(name);
  const cause = t(
    '{0} lists {1}, which is not part of Hadoop. Unless that class is on the class path, the job fails even on uncompressed files; the preview ignores the class.',
    CODEC_CLASSES,
    name,
  );
  const correctedList = listedClasses
    .flatMap((className) => (className === name ? (suggestedClass ?? []) : className))
    .join(',');
  yield {
    id: 'unknown-codec',
    severity: 'warning',
    message: suggestedClass ? `${cause} ${t('Did you mean {0}?', suggestedClass)}` : cause,
    fix: {
      label: suggestedClass ? t('Correct class name') : t('Remove class'),
      conf: { [CODEC_CLASSES]: correctedList || null },
    },
  };
}
