// Runs split boundary probes, and converts a failing probe into a configuration that reproduces the failure.
import { t } from '@vscode/l10n';
import type { RecordDigest } from '../../common/data/digest';
import type { InputFile, SplitPart } from '../../common/data/splits';
import { getBaseName } from '../../common/formatting/paths';
import { escapeGlob } from '../../engine/fs/glob';
import type { AuditState } from './audit-state';
import { computeRecordDifference, type KeyDeltaLimit } from './compare';
import { selectFiles, type SplitParameter, type InputSubset } from './input-subsets';
import { estimateCost, estimateCostPerByte, findSplitSizeForBoundary } from './plans';
import { type BoundaryProbe, type ProbeFactory, splitAtOffsets } from './probes';
import { computeDigest } from './unsplit';

const MAX_CONFIRMATIONS = 6;
const MAX_CONFIRMING_SPLITS = 50_000;

/**
 * Returns whether `parameter` can put a split boundary at any offset of the file. Returns false if the format
 * rounds the split size or derives its splits from the content.
 */
export async function canSplitAtAnyOffset(
  state: AuditState,
  parameter: SplitParameter,
  { path, length }: InputFile,
): Promise<boolean> {
  if (parameter.unit !== 'bytes') return false;
  const splitSize = Math.max(parameter.min, Math.floor(Math.min(length / 3, 2 ** 24)));
  const sizes = [splitSize, splitSize + 1];
  const digests = await state.plannedJob.computeDigests({
    selections: sizes.map((size) => ({
      conf: parameter.getConf(size),
      paths: [escapeGlob(path)],
      planOnly: true,
      range: [0, 2],
    })),
  });
  return sizes.every((size, index) => {
    const [first, second] = digests[index]?.splitParts?.flat() ?? [];
    return first?.start === 0 && first.length === size && second?.start === size;
  });
}

export class ProbeRunner {
  private confirmationCount = 0;
  /** True if a reader was terminated. No further probes run, because each termination is expensive. */
  wasReaderStopped = false;

  constructor(
    private readonly state: AuditState,
    private readonly fullInput: InputSubset,
    /** The remaining budget, in the units of `estimateCost`. */
    public remainingBudget: number,
  ) {}

  get isExhausted(): boolean {
    return this.remainingBudget <= 0 || this.wasReaderStopped || this.state.isNondeterministic;
  }

  /** A `RecordCounter` for an uncompressed file. Each call is charged to `remainingBudget`. */
  readonly countRecords = async (split: SplitPart): Promise<number | undefined> => {
    if (this.isExhausted) return undefined;
    const digest = await computeDigest(this.state.plannedJob, { parts: [split] });
    this.remainingBudget -= estimateCost(digest, []);
    this.wasReaderStopped ||= digest.failure?.kind === 'stopped';
    return digest.failure ? undefined : digest.count;
  };

  /**
   * Runs `probes`, and records whether each split boundary is safe. Until the audit has a counterexample,
   * searches for a configuration that reproduces each unsafe boundary.
   */
  async runProbes(probes: [ProbeFactory, BoundaryProbe][], keyRule: KeyDeltaLimit): Promise<void> {
    const { state } = this;
    if (probes.length === 0) return;
    const selections = probes.flatMap(([, { byteRange, boundarySets }]) =>
      [[], ...boundarySets].map((splitBoundaries) => ({ parts: splitAtOffsets(byteRange, splitBoundaries) })),
    );
    const stopAtBytes = this.remainingBudget / estimateCostPerByte(probes.map(([{ file }]) => file));
    const digests = await state.plannedJob.computeDigests({
      selections,
      stopAtBytes: Number.isFinite(stopAtBytes) ? Math.floor(stopAtBytes) : undefined,
    });
    this.wasReaderStopped ||= digests.at(-1)!.failure?.kind === 'stopped';
    for (const [probeFactory, probe] of probes) {
      const probeDigests = digests.splice(0, 1 + probe.boundarySets.length);
      for (const digest of probeDigests) this.remainingBudget -= estimateCost(digest, [probeFactory.file]);
      const [unsplitDigest, ...splitDigests] = probeDigests;
      // The probe's byte range is itself a synthetic split, so its start or end may have triggered the
      // defect.
      if (unsplitDigest?.failure)
        await this.confirmWithSplitSizes(probeFactory, [
          probe.byteRange.start,
          probe.byteRange.start + probe.byteRange.length,
        ]);
      if (!unsplitDigest || unsplitDigest.failure) continue;
      for (const [index, digest] of splitDigests.entries()) {
        const isSafe = state.matchesReference(digest, { digest: unsplitDigest, keyRule });
        const [splitBoundary] = probe.boundarySets[index];
        if (!probe.splitSize) state.recordBoundaryResult(probeFactory.file.path, splitBoundary, isSafe);
        if (isSafe || state.hasVerdict || state.isKnownKeyMismatch(digest, unsplitDigest)) continue;
        if (probe.splitSize) await this.recordMismatch(probeFactory, probe, unsplitDigest, digest, keyRule);
        else
          await this.confirmWithSplitSizes(
            probeFactory,
            [splitBoundary, probe.byteRange.start],
            splitBoundary,
          );
      }
    }
  }

  /**
   * Records the counterexample of a probe with a `splitSize`. A real configuration produces the probe's
   * splits, so `confirmWithSplitSizes()` is not needed.
   */
  private async recordMismatch(
    { parameter }: ProbeFactory,
    probe: BoundaryProbe,
    unsplitDigest: RecordDigest,
    digest: RecordDigest,
    keyRule: KeyDeltaLimit,
  ): Promise<void> {
    const { state } = this;
    const [unsplitRead, parts] = [
      { selection: { parts: [probe.byteRange] }, digest: unsplitDigest },
      splitAtOffsets(probe.byteRange, probe.boundarySets[0]),
    ];
    if (!digest.failure && !(await state.isRepeatable(unsplitRead))) return;
    const difference = await computeRecordDifference(
      state.plannedJob,
      { ...unsplitRead, keyRule },
      { parts },
      digest,
    );
    const { place } = difference;
    let index = place && 'split' in place ? place.split : 1;
    // A lost record is located only by its number within the byte range, so find its split by counting
    // records.
    for (let cumulativeCount = 0; place && 'record' in place && index < parts.length - 1; index++) {
      cumulativeCount += (await computeDigest(state.plannedJob, { parts: [parts[index - 1]] })).count;
      if (cumulativeCount >= place.record) break;
    }
    const counterexample = {
      conf: parameter.getConf(probe.splitSize!),
      ...difference,
      failure: difference.failure && { ...difference.failure, split: undefined },
      partial: true,
      place: { path: probe.byteRange.path, byte: parts[Math.max(1, index)].start },
    };
    state.addCounterexample(counterexample, parameter.subset);
  }

  /**
   * Tests split sizes that put a split boundary at one of `offsets`. A failing probe becomes a counterexample
   * only if such a real configuration also fails.
   */
  private async confirmWithSplitSizes(
    { file, parameter }: ProbeFactory,
    offsets: number[],
    unsafeBoundary?: number,
  ): Promise<void> {
    const { state } = this;
    if (state.hasVerdict) return;
    if (unsafeBoundary !== undefined)
      state.inconclusiveReason ??= t(
        'A split boundary at byte {1} of {0} changes the adjacent records, but no tested split size reproduces the difference.',
        getBaseName(file.path),
        unsafeBoundary,
      );
    const sizes = offsets.flatMap(
      (offset) => findSplitSizeForBoundary(offset, file.length, parameter.min, MAX_CONFIRMING_SPLITS) ?? [],
    );
    if (sizes.length === 0 || this.confirmationCount++ >= MAX_CONFIRMATIONS) return;
    const subset = (await selectFiles(state.plannedJob, this.fullInput, [file])) ?? parameter.subset;
    for (const size of sizes) await state.testPlans(subset, [parameter.getConf(size)]);
  }
}
