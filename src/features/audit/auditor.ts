import { t } from '@vscode/l10n';
import type { AuditReport } from '../../common/data/audit';
import type { DigestSelection } from '../../common/data/digest';
import type { Finding } from '../../common/data/findings';
import type { Job } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import { findLargestFile, type InputFile, sumFileLengths } from '../../common/data/splits';
import { getCodec } from '../../engine/codecs/registry';
import { createDetachedConfiguration } from '../../engine/conf/configuration';
import { RECORD_DELIMITER } from '../../engine/conf/keys';
import { findBuiltinFormat } from '../../engine/registry/formats';
import { getPlanner } from '../../engine/registry/planners';
import { MAX_LISTED_SPLITS } from '../../engine/validation/limits';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { AuditState } from './audit-state';
import { canSplitAtAnyOffset, ProbeRunner } from './boundary-probes';
import type { ReferenceRead } from './compare';
import { findFailingBoundary } from './diagnosis/boundary';
import { findConfirmedDefect } from './diagnosis/defects';
import { createLargeSplitProbe, createRefillProbe, findRefillTargets } from './distance-probes';
import { type InputProfile, type ProbeCandidate, profileInput } from './input-profile';
import { findSplitParameter, groupFiles, type SplitParameter, type InputSubset } from './input-subsets';
import { testAllValues, testSampledValues } from './plans';
import { createRange, createSeededRandom, type BoundaryProbe, ProbeFactory } from './probes';
import { computeDigest, describeIncompleteRead, readUnsplitInput } from './unsplit';

/** The maximum input size for which every split size is tested. The cost is quadratic in the input size. */
export const MAX_EXHAUSTIVE_BYTES = 8192;
// The budget of each audit phase, in the units of `estimateCost`.
const FULL_PLAN_BUDGET = 128 * 2 ** 20;
const TARGETED_PROBE_BUDGET = 192 * 2 ** 20;
const RANDOM_PROBE_BUDGET = 48 * 2 ** 20;
const REFILL_PROBE_BUDGET = 48 * 2 ** 20;
const BOUNDARY_SEARCH_BUDGET = 24 * 2 ** 20;
/** Above this mean record size, each additional split boundary costs a large fraction of a full read. */
const LARGE_RECORD_THRESHOLD_BYTES = 16 * 2 ** 20;
/**
 * The number of top-ranked `InputProfile.candidates` at which the surrounding line boundaries are also
 * tested.
 */
const EXTENDED_PROBE_COUNT = 90;
const MAX_RANDOM_OFFSETS = 200;
const MAX_PROBE_BATCH_SIZE = 32;
const LINES_SAMPLE_BYTES = 65_536;

export interface AuditOptions {
  /** Computes only the verdict, and skips the diagnosis and the extra checks for custom readers. */
  verdictOnly?: boolean;
  /** Ends the search at a plan in which only keys differ, instead of continuing to compare values. */
  stopAtKeyMismatch?: boolean;
  onProgress?: (fraction: number) => void;
}

/** Compares a job's records under many plans with those of an unsplit read. */
export class Auditor {
  reference!: ReferenceRead;
  private readonly state: AuditState;
  private readonly fullInput: InputSubset;
  private readonly isExhaustive: boolean;
  private splitParameters: SplitParameter[] = [];

  private readonly job: Job;
  private readonly plan: SplitPlan;

  constructor(
    private readonly plannedJob: PlannedJob,
    private readonly options: AuditOptions = {},
  ) {
    const { job, plan } = plannedJob;
    this.job = job;
    this.plan = plan;
    this.state = new AuditState(plannedJob, options.stopAtKeyMismatch);
    this.fullInput = { files: plan.files, getReferenceRead: () => Promise.resolve(this.reference) };
    this.isExhaustive = sumFileLengths(plan.files) <= MAX_EXHAUSTIVE_BYTES;
  }

  private createProgressReporter(from: number, to: number): (fraction: number) => void {
    return (fraction) => this.options.onProgress?.(from + (to - from) * fraction);
  }

  async run(): Promise<AuditReport> {
    const { plannedJob, state, plan } = this;
    const shouldCheckCustomReader = !findBuiltinFormat(this.job.format) && !this.options.verdictOnly;
    const initialSplitRead =
      shouldCheckCustomReader && this.isExhaustive ? await this.readSecondSplit() : undefined;
    const { reference, inconclusiveReason } = await readUnsplitInput(plannedJob);
    this.reference = reference;
    state.inconclusiveReason = inconclusiveReason;
    if (reference.digest.count === 0)
      state.inconclusiveReason = t('The reader returned no records, so split plans cannot be compared.');
    else if (reference.digest.hasOpaqueValues)
      state.inconclusiveReason = t(
        'The key or value class exposes no content, so records cannot be compared. Add fields, getters or a toString method to the class.',
      );
    else if (shouldCheckCustomReader)
      state.inconclusiveReason ??= await describeIncompleteRead(plannedJob, plan.files, reference);
    if (this.isExhaustive && (await state.isRepeatable(reference)) && initialSplitRead)
      await state.isRepeatable(initialSplitRead);
    if (!state.isNondeterministic) await this.findSplitParameters();
    if (await this.hasOneRecordPerSplit()) {
      state.inconclusiveReason = t(
        'Each split produces one record, so the records depend on the number of lines per split by design. Split plans cannot be compared.',
      );
    } else {
      await this.testConfiguredPlan();
      await (this.isExhaustive ? this.runExhaustiveSearch() : this.runSampledSearch());
    }
    state.finishSearch();
    if (!this.options.verdictOnly) await this.diagnoseCounterexample();
    return this.createReport();
  }

  /**
   * Reads the second split before any other split. A later second read of that split detects state that
   * persists between tasks, such as state in an imported package.
   */
  private async readSecondSplit(): Promise<Omit<ReferenceRead, 'keyRule'> | undefined> {
    const [parameterRange] = getPlanner(this.plan).getParameterRanges(this.plan, this.job.conf, 0);
    if (!parameterRange) return undefined;
    const value = Math.max(parameterRange.min, Math.floor(findLargestFile(this.plan.files)!.length / 2));
    const selection: DigestSelection = { conf: parameterRange.getConf(value), range: [1, 1] };
    const digest = await computeDigest(this.plannedJob, selection);
    return digest.failure?.kind === 'stopped' ? undefined : { selection, digest };
  }

  private async hasOneRecordPerSplit(): Promise<boolean> {
    const parameter = this.splitParameters.find(({ unit }) => unit === 'lines');
    const { count, splitCount } = this.reference.digest;
    if (!parameter || count !== splitCount) return false;
    const digest = await computeDigest(this.plannedJob, {
      conf: parameter.getConf(parameter.splittingValue),
      paths: parameter.subset.paths,
    });
    return !digest.failure && digest.count === digest.splitCount;
  }

  /** Tests the plan that the job's unmodified configuration produces. */
  private async testConfiguredPlan(): Promise<void> {
    if (this.plan.splitCount > MAX_LISTED_SPLITS) return;
    const { signature } = await computeDigest(this.plannedJob, { planOnly: true });
    if (signature !== this.reference.digest.signature) await this.state.testPlans(this.fullInput, [{}], true);
  }

  private async findSplitParameters(): Promise<void> {
    const { plannedJob, plan, fullInput } = this;
    const { digest } = this.reference;
    const planner = getPlanner(plan);
    const combinesFiles = planner.packsFiles || digest.splitCount < Object.keys(digest.files ?? {}).length;
    const groups =
      combinesFiles && this.isExhaustive ? [] : await groupFiles(plannedJob, fullInput, !this.isExhaustive);
    const lineCounts = await this.estimateLineCounts();
    const totalLineCount = [...lineCounts.values()].reduce((sum, count) => sum + count, 0);
    for (const subset of new Set(combinesFiles ? [fullInput, ...groups] : groups)) {
      for (const parameterRange of planner.getParameterRanges(plan, this.job.conf, totalLineCount)) {
        const parameter = await findSplitParameter(
          plannedJob,
          subset,
          parameterRange,
          ({ path }) => lineCounts.get(path)!,
          combinesFiles,
        );
        if (parameter) this.splitParameters.push(parameter);
      }
    }
  }

  /**
   * Returns the estimated line count of each file, by path. A custom reader may return far fewer records than
   * there are lines, so the line density is sampled from the start of the largest file, or of each file in an
   * exhaustive audit.
   */
  private async estimateLineCounts(): Promise<Map<string, number>> {
    const { plannedJob, plan, isExhaustive } = this;
    const measureLineDensity = async ({ path, length }: InputFile): Promise<number> => {
      const head = await plannedJob.inputFiles.readBytes(path, 0, Math.min(length, LINES_SAMPLE_BYTES));
      return head.toString('latin1').split(/\r\n?|\n/).length / Math.max(1, head.length);
    };
    const splitsByLines = getPlanner(plan)
      .getParameterRanges(plan, this.job.conf, 1)
      .some(({ unit }) => unit === 'lines');
    const sampledDensity =
      splitsByLines && !isExhaustive ? await measureLineDensity(findLargestFile(plan.files)!) : 0;
    const lineCounts = new Map<string, number>();
    for (const file of plan.files) {
      const density = splitsByLines && isExhaustive ? await measureLineDensity(file) : sampledDensity;
      lineCounts.set(
        file.path,
        Math.max(
          Math.round(density * file.length),
          this.reference.digest.files?.[file.path]?.recordCount ?? 0,
        ),
      );
    }
    return lineCounts;
  }

  private async runExhaustiveSearch(): Promise<void> {
    for (const [index, parameter] of this.splitParameters.entries()) {
      const progressFraction = 1 / this.splitParameters.length;
      await testAllValues(
        this.state,
        parameter,
        this.createProgressReporter(index * progressFraction, (index + 1) * progressFraction),
      );
    }
  }

  private async runSampledSearch(): Promise<void> {
    const { state, splitParameters } = this;
    for (const parameter of splitParameters) {
      if (parameter.splittableFiles.some(({ path }) => !state.splitFilePaths.has(path)))
        await state.testPlans(parameter.subset, [parameter.getConf(parameter.splittingValue)], true);
    }
    const { bytesRead, count } = this.reference.digest;
    const areBoundariesExpensive =
      bytesRead / count > LARGE_RECORD_THRESHOLD_BYTES &&
      state.maxBytesPerBoundary > LARGE_RECORD_THRESHOLD_BYTES;
    // If the reader returns no records, each probe might read to the end of its file.
    if (state.hasVerdict || splitParameters.length === 0 || areBoundariesExpensive || count === 0) return;
    const probeFactories = await this.createProbeFactories();
    const profile = await this.profileSplittableFiles();
    const probeRunner = new ProbeRunner(state, this.fullInput, TARGETED_PROBE_BUDGET);
    await this.probeCandidateOffsets(probeRunner, probeFactories, profile);
    probeRunner.remainingBudget = RANDOM_PROBE_BUDGET + Math.min(0, probeRunner.remainingBudget);
    await this.probeRandomOffsets(probeRunner, [...probeFactories.values()]);
    const largeSplitBytes = probeRunner.wasReaderStopped
      ? 0
      : await this.runDistanceProbes(probeFactories, profile);
    for (const parameter of splitParameters) {
      if (state.hasVerdict) return;
      const wasProbed = parameter.splittableFiles.some(({ path }) => state.boundaryResults.has(path));
      const budget =
        ((wasProbed ? 1 : 3) * FULL_PLAN_BUDGET - Math.min(largeSplitBytes, FULL_PLAN_BUDGET)) /
        splitParameters.length;
      await testSampledValues(state, parameter, profile, {
        budget,
        minPlanCount: wasProbed ? 0 : 2,
        isTargeted: !wasProbed,
      });
    }
  }

  private async createProbeFactories(): Promise<Map<string, ProbeFactory>> {
    const probeFactories = new Map<string, ProbeFactory>();
    for (const parameter of this.splitParameters) {
      const largestFile = findLargestFile(parameter.splittableFiles);
      if (!largestFile || !(await canSplitAtAnyOffset(this.state, parameter, largestFile))) continue;
      const { count } = (await parameter.subset.getReferenceRead()).digest;
      const recordBytes = Math.ceil(parameter.extent / Math.max(1, count));
      // Cap `recordBytes`: it overestimates the record size of a reader that filters out most of its input.
      for (const file of parameter.splittableFiles)
        probeFactories.set(
          file.path,
          new ProbeFactory(this.plannedJob, file, parameter, Math.min(recordBytes, 16_384)),
        );
    }
    return probeFactories;
  }

  private async profileSplittableFiles(): Promise<InputProfile> {
    const splittableFiles = [
      ...new Set(this.splitParameters.flatMap((parameter) => parameter.splittableFiles)),
    ];
    const uncompressedFiles = splittableFiles.filter(({ path }) => !getCodec(path));
    const isContainer =
      uncompressedFiles.length > 0 &&
      (await this.plannedJob.inputFiles.inspectFile(uncompressedFiles[0])).syncPoints !== undefined;
    const delimiter = createDetachedConfiguration(this.job.conf).get(RECORD_DELIMITER);
    const readBytes = this.plannedJob.inputFiles.readBytes;
    return profileInput(
      readBytes,
      isContainer ? [] : uncompressedFiles,
      delimiter ? Buffer.from(delimiter) : undefined,
      this.createProgressReporter(0.3, 0.6),
    );
  }

  /**
   * Runs the probes that `createProbes` returns for each of `items`, in batches. The batch size starts at 1
   * and doubles, because the cost of a probe is not known in advance.
   */
  private async runProbeBatches<T>(
    probeRunner: ProbeRunner,
    items: T[],
    createProbes: (item: T, index: number) => Promise<[ProbeFactory, BoundaryProbe[]]>,
    onProgress: (fraction: number) => void,
  ): Promise<void> {
    const budget = probeRunner.remainingBudget;
    for (
      let batchStart = 0, batchSize = 1;
      batchStart < items.length && !probeRunner.isExhausted && !this.state.hasVerdict;
    ) {
      const probesBySubset = new Map<InputSubset, [ProbeFactory, BoundaryProbe][]>();
      for (const [indexInBatch, item] of items.slice(batchStart, batchStart + batchSize).entries()) {
        const [probeFactory, probes] = await createProbes(item, batchStart + indexInBatch);
        const { subset } = probeFactory.parameter;
        probesBySubset.set(subset, [
          ...(probesBySubset.get(subset) ?? []),
          ...probes.map((probe): [ProbeFactory, BoundaryProbe] => [probeFactory, probe]),
        ]);
      }
      for (const [subset, probes] of probesBySubset)
        await probeRunner.runProbes(probes, (await subset.getReferenceRead()).keyRule);
      batchStart += batchSize;
      batchSize = Math.min(2 * batchSize, MAX_PROBE_BATCH_SIZE);
      onProgress(Math.min(1, Math.max(batchStart / items.length, 1 - probeRunner.remainingBudget / budget)));
    }
  }

  private probeCandidateOffsets(
    probeRunner: ProbeRunner,
    probeFactories: Map<string, ProbeFactory>,
    { candidates }: InputProfile,
  ): Promise<void> {
    return this.runProbeBatches(
      probeRunner,
      candidates.filter(({ path }) => probeFactories.has(path)),
      async (candidate, index) => [
        probeFactories.get(candidate.path)!,
        await probeFactories
          .get(candidate.path)!
          .createCandidateProbes(candidate, index < EXTENDED_PROBE_COUNT),
      ],
      this.createProgressReporter(0.6, 0.85),
    );
  }

  private probeRandomOffsets(probeRunner: ProbeRunner, probeFactories: ProbeFactory[]): Promise<void> {
    const nextRandom = createSeededRandom();
    const sampledFactories =
      probeFactories.length === 0
        ? []
        : createRange(0, MAX_RANDOM_OFFSETS).map(
            () => probeFactories[Math.floor(nextRandom() * probeFactories.length)],
          );
    return this.runProbeBatches(
      probeRunner,
      sampledFactories,
      async (probeFactory) => [
        probeFactory,
        await probeFactory.createProbesNearOffset(Math.floor(nextRandom() * probeFactory.file.length)),
      ],
      this.createProgressReporter(0.85, 0.9),
    );
  }

  /**
   * Runs the probes of distance-probes.ts, which require an uncompressed file without sync markers. Returns
   * the byte length of the large split that was read, or 0. That length is charged to `FULL_PLAN_BUDGET`.
   */
  private async runDistanceProbes(
    probeFactories: Map<string, ProbeFactory>,
    { candidates }: InputProfile,
  ): Promise<number> {
    const { plannedJob, state } = this;
    const file = findLargestFile(
      [...probeFactories.values()].flatMap(({ file }) => (getCodec(file.path) ? [] : file)),
    );
    if (state.hasVerdict || !file || (await plannedJob.inputFiles.inspectFile(file)).syncPoints) return 0;
    const probeFactory = probeFactories.get(file.path)!;
    const probeRunner = new ProbeRunner(state, this.fullInput, REFILL_PROBE_BUDGET);
    const rareCandidates = candidates.flatMap((candidate): [ProbeFactory, ProbeCandidate][] =>
      probeFactories.has(candidate.path) ? [[probeFactories.get(candidate.path)!, candidate]] : [],
    );
    await this.runProbeBatches(
      probeRunner,
      await findRefillTargets(plannedJob, probeRunner.countRecords, probeFactory, rareCandidates),
      (target) => Promise.resolve([target.probeFactory, [createRefillProbe(target)]]),
      this.createProgressReporter(0.9, 0.95),
    );
    // Built-in formats skip the float precision probe: it reads a large split three times, and no built-in
    // reader compares positions as floats.
    if (state.hasVerdict || probeRunner.wasReaderStopped || findBuiltinFormat(this.job.format)) return 0;
    probeRunner.remainingBudget = BOUNDARY_SEARCH_BUDGET;
    const probe = await createLargeSplitProbe(probeRunner.countRecords, probeFactory);
    probeRunner.remainingBudget = Infinity;
    if (!probe || probeRunner.wasReaderStopped) return 0;
    await probeRunner.runProbes(
      [[probeFactory, probe]],
      (await probeFactory.parameter.subset.getReferenceRead()).keyRule,
    );
    return probe.byteRange.length;
  }

  /**
   * Locates the failing split boundary, tests the adjacent offsets, and sets the counterexample's defect if
   * an experiment confirms one.
   */
  private async diagnoseCounterexample(): Promise<void> {
    const { plannedJob, state, job } = this;
    if (!state.mismatch) return;
    const { counterexample, subset } = state.mismatch;
    const subsetJob = { ...job, paths: subset.paths ?? job.paths };
    let failingBoundary = await findFailingBoundary(plannedJob.runtime, subsetJob, counterexample);

    const parameter = this.splitParameters.find(({ splittableFiles }) =>
      splittableFiles.some(({ path }) => path === failingBoundary?.path),
    );
    const file = this.plan.files.find(({ path }) => path === failingBoundary?.path);
    if (
      failingBoundary &&
      parameter &&
      counterexample.failure?.kind !== 'stopped' &&
      (await canSplitAtAnyOffset(state, parameter, file!))
    ) {
      const probeFactory = new ProbeFactory(
        plannedJob,
        file!,
        parameter,
        this.isExhaustive ? MAX_EXHAUSTIVE_BYTES : 256,
      );
      const radiusBytes = this.isExhaustive ? MAX_EXHAUSTIVE_BYTES : 128;
      const probes = probeFactory.createBoundaryProbes(
        createRange(Math.max(1, failingBoundary.offset - radiusBytes), failingBoundary.offset + radiusBytes),
      );
      const probeRunner = new ProbeRunner(
        state,
        this.fullInput,
        this.isExhaustive ? Infinity : RANDOM_PROBE_BUDGET,
      );
      await probeRunner.runProbes(
        probes.map((probe) => [probeFactory, probe]),
        (await subset.getReferenceRead()).keyRule,
      );
      // If empty splits follow a lost record, the record's index locates a boundary after the failing one.
      const probeResults = state.boundaryResults.get(failingBoundary.path);
      if (probeResults?.get(failingBoundary.offset) === true) {
        const safeBoundary = { boundary: failingBoundary, probeResults };
        failingBoundary =
          (await findFailingBoundary(plannedJob.runtime, subsetJob, counterexample, safeBoundary)) ??
          failingBoundary;
      }
    }
    counterexample.cut = failingBoundary;
    // A subset's split indexes differ from those of the full job, so `place` is set to a byte offset.
    if (subset.paths)
      counterexample.place = failingBoundary && { path: failingBoundary.path, byte: failingBoundary.offset };
    const { count: recordCount } = (await subset.getReferenceRead()).digest;
    const recordBytes = sumFileLengths(subset.files) / Math.max(1, recordCount);
    counterexample.flaw = await findConfirmedDefect(
      plannedJob,
      job,
      counterexample,
      file && { file, recordBytes },
    );
  }

  private createReport(): AuditReport {
    const { state, plan, isExhaustive } = this;
    const counterexample = state.mismatch?.counterexample;
    const keyFinding: Finding = {
      id: 'keys-depend-on-split',
      severity: this.reference.keyRule === Infinity ? 'note' : 'warning',
      message: t(
        'The numeric keys change with the split plan, although the values do not. Do not use these keys as record identifiers.',
      ),
    };
    const defaultVerdict = state.inconclusiveReason ? 'inconclusive' : 'consistent';
    const probedFiles = plan.files.filter(({ path }) => state.boundaryResults.has(path));
    const safetyMapFile =
      probedFiles.find(({ path }) => path === counterexample?.cut?.path) ?? findLargestFile(probedFiles);
    return {
      verdict: counterexample ? 'inconsistent' : defaultVerdict,
      counterexample,
      reason: counterexample ? undefined : state.inconclusiveReason,
      coverage: {
        exhaustive: isExhaustive && !state.hasVerdict && !state.inconclusiveReason,
        records: this.reference.digest.count,
        bytes: sumFileLengths(plan.files),
        plans: state.testedPlans.size,
        cuts: state.testedBoundaryCount,
        files: plan.files.length,
        filesCut: state.splitFilePaths.size,
        variants: [],
      },
      strip: safetyMapFile && state.getBoundarySafetyMap(safetyMapFile),
      findings: state.keysDiffer && !counterexample ? [keyFinding] : [],
    };
  }
}
