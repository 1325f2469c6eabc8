import { t } from '@vscode/l10n';
import type { AuditReport, Counterexample } from '../../common/data/audit';
import type { RecordDigest } from '../../common/data/digest';
import type { Conf } from '../../common/data/job';
import type { InputFile } from '../../common/data/splits';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { compareDigests, computeRecordDifference, hasSameValues, type ReferenceRead } from './compare';
import type { InputSubset } from './input-subsets';
import { computeDigest } from './unsplit';

/** The split plans and split boundaries that an audit has tested, and their results. */
export class AuditState {
  /** The first counterexample, and the input subset on which it was found. */
  mismatch?: { counterexample: Counterexample; subset: InputSubset };
  /**
   * The first counterexample in which only keys differ. The search continues for a counterexample in which
   * values differ.
   */
  private keyMismatch?: AuditState['mismatch'];
  inconclusiveReason?: string;
  /** True if two reads of the same split returned different records, so that plans cannot be compared. */
  isNondeterministic = false;
  keysDiffer = false;
  testedBoundaryCount = 0;
  /** The maximum number of extra bytes that a tested plan read per additional split boundary. */
  maxBytesPerBoundary = 0;
  readonly testedPlans = new Set<string>();
  readonly splitFilePaths = new Set<string>();
  /**
   * Maps each file path and tested offset to whether a split boundary at that offset preserves the records.
   */
  readonly boundaryResults = new Map<string, Map<number, boolean>>();

  constructor(
    readonly plannedJob: PlannedJob,
    private readonly stopAtKeyMismatch = false,
  ) {}

  get hasVerdict(): boolean {
    return this.mismatch !== undefined || this.isNondeterministic;
  }

  /**
   * Returns whether `digest` matches `baseline`. A key difference that `keyRule` allows counts as a match,
   * and sets `keysDiffer`.
   */
  matchesReference(
    digest: RecordDigest,
    { digest: baseline, keyRule }: Omit<ReferenceRead, 'selection'>,
  ): boolean {
    const comparison = compareDigests(digest, baseline, keyRule);
    this.keysDiffer ||= comparison === 'keys';
    return comparison !== 'different';
  }

  /** Whether `digest` differs from `baseline` only in its keys, and such a mismatch is already recorded. */
  isKnownKeyMismatch(digest: RecordDigest, baseline: RecordDigest): boolean {
    return this.keyMismatch !== undefined && hasSameValues(digest, baseline);
  }

  addCounterexample(counterexample: Counterexample, subset: InputSubset): void {
    if (counterexample.onlyKeys && !this.stopAtKeyMismatch) this.keyMismatch ??= { counterexample, subset };
    else this.mismatch = { counterexample, subset };
  }

  /**
   * Attaches `keyMismatch` to `mismatch`, or uses it as `mismatch` if the search found no other
   * counterexample.
   */
  finishSearch(): void {
    if (!this.keyMismatch) return;
    const { conf, lost, partial, guilty } = this.keyMismatch.counterexample;
    if (this.mismatch)
      this.mismatch.counterexample.keyMismatch = { conf, recordCount: lost, partial, guilty };
    else this.mismatch = this.keyMismatch;
  }

  recordBoundaryResult(path: string, splitBoundary: number, isSafe: boolean): void {
    const fileResults = this.boundaryResults.get(path) ?? new Map<number, boolean>();
    if (!fileResults.has(splitBoundary)) this.testedBoundaryCount++;
    // An unsafe result is never overwritten: a probe of a short byte range can miss a failure that a probe of
    // a longer range found.
    this.boundaryResults.set(
      path,
      fileResults.set(splitBoundary, isSafe && fileResults.get(splitBoundary) !== false),
    );
  }

  /**
   * Reads `selection` again, and returns whether the result matches `digest`. If not, marks the reader as
   * nondeterministic.
   */
  async isRepeatable({ selection, digest }: Omit<ReferenceRead, 'keyRule'>): Promise<boolean> {
    const secondDigest = await computeDigest(this.plannedJob, selection);
    if (digest.failure ? secondDigest.failure : compareDigests(secondDigest, digest) === 'same') return true;
    this.isNondeterministic = true;
    this.inconclusiveReason = t(
      'Two reads of the same split returned different records, so split plans cannot be compared. Check the reader for timestamps, random numbers or state shared between instances.',
    );
    return false;
  }

  /**
   * Reads all of `subset` under each configuration in `confs`, and stops at the first counterexample. Returns
   * the computed digests.
   */
  async testPlans(subset: InputSubset, confs: Conf[], byFile = false): Promise<RecordDigest[]> {
    if (this.hasVerdict || confs.length === 0) return [];
    const { files, paths } = subset;
    const reference = await subset.getReferenceRead();
    const selections = confs.map((conf) => ({ conf, paths, includeFileCounts: byFile }));
    const digests = await this.plannedJob.computeDigests({ selections, stopAtFailure: true });
    for (const [index, digest] of digests.entries()) {
      if (digest.signature !== reference.digest.signature)
        this.testedPlans.add(`${files[0]?.path} ${files.length} ${digest.signature}`);
      for (const [path, { partCount }] of Object.entries(digest.files ?? {}))
        if (partCount > 1) this.splitFilePaths.add(path);
      const extraBoundaryCount = Math.max(1, digest.splitCount - reference.digest.splitCount);
      this.maxBytesPerBoundary = Math.max(
        this.maxBytesPerBoundary,
        (digest.bytesRead - reference.digest.bytesRead) / extraBoundaryCount,
      );
      if (this.matchesReference(digest, reference) || this.isKnownKeyMismatch(digest, reference.digest))
        continue;
      if (!digest.failure && !(await this.isRepeatable(reference))) break;
      const difference = await computeRecordDifference(this.plannedJob, reference, selections[index], digest);
      const partial = difference.partial ?? (paths && true);
      this.addCounterexample({ conf: confs[index], ...difference, partial }, subset);
      if (this.mismatch) break;
    }
    return digests;
  }

  getBoundarySafetyMap({ path, length }: InputFile): AuditReport['strip'] {
    const runs: NonNullable<AuditReport['strip']>['runs'] = [];
    for (const [splitBoundary, isSafe] of [...(this.boundaryResults.get(path) ?? [])].sort(
      ([a], [b]) => a - b,
    )) {
      const lastRun = runs.at(-1);
      if (lastRun?.end === splitBoundary && lastRun.safe === isSafe) lastRun.end++;
      else runs.push({ start: splitBoundary, end: splitBoundary + 1, safe: isSafe });
    }
    return runs.length > 0 ? { path, length, runs } : undefined;
  }
}
