import { isUtf8 } from 'node:buffer';
import { promisify } from 'node:util';
import { constants, gunzip, gzipSync } from 'node:zlib';
import { t } from '@vscode/l10n';
import type { Counterexample } from '../../../common/data/audit';
import type { Conf } from '../../../common/data/job';
import { findLargestFile, type InputFile } from '../../../common/data/splits';
import { InputError } from '../../../common/errors';
import { getBaseName } from '../../../common/formatting/paths';
import { getCodec } from '../../../engine/codecs/registry';
import type { PlannedJob } from '../../../runtimes/contract/runtime';
import { SampleRunner, type SampleWriter, trimToCompleteLines } from '../samples';
import { findVariantLoss } from '../variant-loss';
import { testBufferSizes } from '../variants';
import {
  detectSyntax,
  detectStructuredSyntax,
  splitIntoElements,
  splitLines,
  removeTrailingCommas,
  wrapExcerptInDocument,
} from './syntax-validators';
import { anonymizeText, type ReductionPredicate, minimizeSegments } from './reduce';

const EXCERPT_RADII_BYTES = [128, 512, 2048, 8192, 65_536];
const HEAD_TAIL_BYTES = 1024;
// The budget is measured in bytes of candidate inputs, not in time, so that the result is the same under any
// system load.
const SHRINK_BUDGET = 2 ** 20;
const READ_COST = 128;
/** The cost multiplier for a candidate that passes the audit, since that audit tests every split size. */
const PASSING_AUDIT_COST_FACTOR = 8;
const READER_TERMINATION_COST = SHRINK_BUDGET / 6;

/**
 * A minimized input that reproduces an audit failure, with the configurations for its split and unsplit
 * reads.
 */
export interface MinimalCase {
  fileName: string;
  input: Buffer;
  counterexample: Counterexample;
  /**
   * The configuration that leaves the input unsplit. Undefined if no such configuration exists; the reference
   * read is then one synthetic split over the entire file.
   */
  unsplitConf?: Conf;
  /** True if the keys are allowed to differ between split plans. */
  keysMayDiffer: boolean;
  /** True if the failure occurs only with a different buffer size. */
  needsVariants: boolean;
}

/**
 * Yields excerpts of a file around `offset`, smallest first. Syntactically valid excerpts come before invalid
 * ones.
 */
async function* readExcerpts(
  plannedJob: PlannedJob,
  { path, length }: InputFile,
  offset: number,
): AsyncGenerator<Buffer> {
  if (getCodec(path)?.name === 'gzip') {
    const compressedHead = await plannedJob.inputFiles.readBytes(path, 0, 8192);
    // A reader of raw bytes may be given a file that has a gzip suffix but other content.
    const content = await promisify(gunzip)(compressedHead, { finishFlush: constants.Z_SYNC_FLUSH }).catch(
      () => undefined,
    );
    if (!content) return;
    for (const radiusBytes of EXCERPT_RADII_BYTES)
      yield trimToCompleteLines(
        content.subarray(0, 2 * radiusBytes),
        false,
        content.length > 2 * radiusBytes,
      );
    return;
  }
  const readText = async (start: number, byteCount: number): Promise<string> =>
    (await plannedJob.inputFiles.readBytes(path, Math.max(0, start), byteCount)).toString('latin1');
  const [head, tail] = [
    await readText(0, HEAD_TAIL_BYTES),
    await readText(length - HEAD_TAIL_BYTES, HEAD_TAIL_BYTES),
  ];
  const invalidExcerpts: Buffer[] = [];
  for (const radiusBytes of EXCERPT_RADII_BYTES) {
    if (length <= 4 * radiusBytes) {
      yield await plannedJob.inputFiles.readBytes(path, 0, length);
      break;
    }
    const start = Math.max(0, offset - radiusBytes);
    const rawBytes = await plannedJob.inputFiles.readBytes(path, start, 2 * radiusBytes);
    const lines = trimToCompleteLines(rawBytes, start > 0, start + rawBytes.length < length);
    const document = wrapExcerptInDocument(head, rawBytes.toString('latin1'), tail);
    if (document) yield Buffer.from(document, 'latin1');
    // A reader may require the file's first line as a header, so also try the excerpt with that line
    // prepended.
    const lineExcerpts =
      start > 0 ? [lines, Buffer.concat([Buffer.from(splitLines(head)[0], 'latin1'), lines])] : [lines];
    if (/^\s*[[{<]/.test(head) && !detectStructuredSyntax(lines.toString()))
      invalidExcerpts.push(...lineExcerpts);
    else yield* lineExcerpts;
  }
  yield* invalidExcerpts;
}

/** Tests candidate inputs, and retains the last candidate that reproduces the failure. */
class Shrinker {
  smallestCase?: { content: Buffer; counterexample: Counterexample };
  private remainingBudget = SHRINK_BUDGET;

  constructor(
    private readonly runner: SampleRunner,
    private readonly originalCounterexample: Counterexample,
    readonly encodeContent: (content: Buffer) => Buffer,
  ) {}

  /** Runs the check that produced `originalCounterexample` on `content`. */
  private async findCounterexample(content: Buffer): Promise<Counterexample | undefined> {
    const { runner } = this;
    const { variant, onlyKeys } = this.originalCounterexample;
    if (variant?.name === 'buffer-size') return testBufferSizes(runner, content);
    if (variant?.baseline !== undefined) return findVariantLoss(runner, variant.name, content.toString());
    const report = await runner.auditSample(this.encodeContent(content), {
      verdictOnly: true,
      stopAtKeyMismatch: onlyKeys,
    });
    return report?.counterexample;
  }

  async reproducesFailure(content: Buffer): Promise<boolean> {
    const { originalCounterexample } = this;
    const counterexample = await this.findCounterexample(content);
    const isOnlyKeyMismatch = counterexample?.onlyKeys && !originalCounterexample.onlyKeys;
    this.remainingBudget -=
      (counterexample && !isOnlyKeyMismatch ? 1 : PASSING_AUDIT_COST_FACTOR) * content.length;
    if (isOnlyKeyMismatch) return false;
    if (counterexample?.failure?.kind === 'stopped') this.remainingBudget -= READER_TERMINATION_COST;
    if (
      !counterexample ||
      (counterexample.failure === undefined) !== (originalCounterexample.failure === undefined)
    )
      return false;
    this.smallestCase = { content, counterexample };
    return true;
  }

  /** Removes complete records first, then removes lines within records, and finally anonymizes the words. */
  async reduceContent(content: Buffer): Promise<void> {
    const encoding = isUtf8(content) ? 'utf8' : 'latin1';
    let text = content.toString(encoding);
    const [isValid, isStructured] = [detectSyntax(text), detectStructuredSyntax(text) !== undefined];
    const readValueHashes = async (bytes: Buffer): Promise<string[] | undefined> => {
      this.remainingBudget -= READ_COST;
      return (await this.runner.readValueHashes(this.encodeContent(bytes)))?.valueHashes;
    };
    const createPredicate =
      (areValuesAcceptable: (values: string[]) => boolean): ReductionPredicate =>
      async (reducedText) => {
        const candidate = isValid(reducedText) ? reducedText : removeTrailingCommas(reducedText);
        if (this.remainingBudget <= 0 || !isValid(candidate)) return false;
        const bytes = Buffer.from(candidate, encoding);
        const values = await readValueHashes(bytes);
        return values !== undefined && areValuesAcceptable(values) && this.reproducesFailure(bytes);
      };
    const getCurrentText = (): string => this.smallestCase!.content.toString(encoding);

    const originalHashes = (await readValueHashes(content)) ?? [];
    const originalHashSet = new Set(originalHashes);
    const hasOnlyOriginalRecords = createPredicate((values) =>
      values.every((value) => originalHashSet.has(value)),
    );
    await minimizeSegments(
      splitLines(text),
      hasOnlyOriginalRecords,
      isStructured || originalHashes.length < splitLines(text).length - 1,
    );
    text = getCurrentText();
    if (splitIntoElements(text).length > splitLines(text).length)
      await minimizeSegments(splitIntoElements(text), hasOnlyOriginalRecords, isStructured);
    const recordCount = (await readValueHashes(this.smallestCase!.content))?.length;
    const hasSameRecordCount = createPredicate((values) => values.length === recordCount);
    if (isStructured) await minimizeSegments(splitLines(getCurrentText()), hasSameRecordCount, false);
    await anonymizeText(getCurrentText(), hasSameRecordCount);
  }
}

/**
 * Minimizes the input of `counterexample`. The result fails in the same way, and keeps the syntax of the
 * original input.
 */
export async function shrinkCounterexample(
  plannedJob: PlannedJob,
  counterexample: Counterexample,
  writeSample: SampleWriter,
): Promise<MinimalCase> {
  const { variant, cut } = counterexample;
  const { files } = plannedJob.plan;
  const file =
    (variant ? undefined : files.find(({ path }) => path === cut?.path)) ?? findLargestFile(files)!;
  const [fileName, offset] = [getBaseName(file.path), cut?.offset ?? 0];
  const isGzip = getCodec(fileName)?.name === 'gzip';
  const runner = new SampleRunner(plannedJob, writeSample, fileName);
  const shrinker = new Shrinker(runner, counterexample, (content) => (isGzip ? gzipSync(content) : content));

  const candidates: Buffer[] = variant ? [Buffer.from(variant.input, 'base64')] : [];
  for await (const excerpt of readExcerpts(plannedJob, file, offset)) candidates.push(excerpt);
  for (const candidate of candidates) if (await shrinker.reproducesFailure(candidate)) break;
  if (!shrinker.smallestCase)
    throw new InputError(
      t('The input cannot be shrunk: no excerpt around the failing split boundary reproduces the failure.'),
      {
        path: file.path,
        offset,
        remedy: t('Extract a sample of complete records around this offset, and audit the sample.'),
      },
    );
  if (isGzip || (!getCodec(fileName) && !shrinker.smallestCase.content.includes(0)))
    await shrinker.reduceContent(shrinker.smallestCase.content);

  const input = shrinker.encodeContent(shrinker.smallestCase.content);
  const { selection, keyRule } = (await runner.readValueHashes(input))!.reference;
  return {
    fileName,
    input,
    counterexample: shrinker.smallestCase.counterexample,
    unsplitConf: selection.conf,
    keysMayDiffer: keyRule !== undefined,
    needsVariants: variant?.name === 'buffer-size',
  };
}
