// Finds the configuration for a target number of evenly sized tasks by trying real plans, so that no
// planner's logic is duplicated here.
import type { Conf } from '../../common/data/job';
import type { SplitTuningResult } from '../../common/data/tuning';
import { InputError } from '../../common/errors';
import type { TuningParameter } from '../../engine/planners/planner';
import { getPlanner } from '../../engine/registry/planners';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { sampleIndexes, sampleSplitParts } from './distribution';
import { findLimitingFactors, findUnsplitFile } from './limiting-factors';
import { planJobWithConf } from './plan-with-conf';
import { SplitLoadEstimator } from './split-load-estimator';

/**
 * The skew at or below which tasks count as even. Skew is the standard deviation of the task loads divided by
 * their mean.
 */
const TARGET_SKEW = 0.01;
/**
 * A parameter with `isLastResort` changes additional properties, so it is tuned only if the split count
 * differs from the target or the skew exceeds this value.
 */
const MAX_TOLERABLE_SKEW = 0.2;
/**
 * The fraction of a proportional step to take if the initial value misses the target by one split. A full
 * step would leave a very small last task.
 */
const FINE_STEP_FRACTION = 0.05;
const MAX_PROPORTIONAL_STEPS = 4;
const GRID_POINT_COUNT = 7;
const MAX_MEASURED_SPLITS = 20_000;
/** The total cost allowed for plans that only reduce skew, in the units of `TuningParameter.cost`. */
const REFINING_BUDGET = 100_000;
const MAX_REFINING_PLANS = 60;

interface TuningCandidate {
  conf: Conf;
  count: number;
  skew: number;
}

function measureSkew(loads: number[]): number {
  const mean = loads.reduce((sum, load) => sum + load, 0) / loads.length;
  const variance = loads.reduce((sum, load) => sum + (load - mean) ** 2, 0) / loads.length;
  return Math.sqrt(variance) / mean || 0;
}

class SplitCountSearch {
  /** The best candidate so far. Only its planned job is retained. */
  best?: TuningCandidate & { plannedJob: PlannedJob };
  /** The result for each value of the current parameter that has been tried. */
  private candidatesByValue = new Map<number, TuningCandidate>();

  constructor(
    private readonly originalJob: PlannedJob,
    private readonly loadEstimator: SplitLoadEstimator,
    private readonly targetSplitCount: number,
  ) {}

  private getCountError({ count }: Pick<TuningCandidate, 'count'>): number {
    return Math.abs(count - this.targetSplitCount);
  }

  /** Compares by split count error, then by skew. Returns a negative number if `a` is better than `b`. */
  compareCandidates(a: TuningCandidate, b: TuningCandidate): number {
    return this.getCountError(a) - this.getCountError(b) || a.skew - b.skew;
  }

  hasReachedTarget(maxSkew: number): boolean {
    return this.best?.count === this.targetSplitCount && this.best.skew <= maxSkew;
  }

  async measurePlan(plannedJob: PlannedJob): Promise<TuningCandidate> {
    const { conf } = plannedJob.job;
    const count = plannedJob.plan.splitCount;
    if (this.best && this.getCountError({ count }) > this.getCountError(this.best))
      return { conf, count, skew: Infinity };
    const splits = await sampleSplitParts(plannedJob, MAX_MEASURED_SPLITS);
    return { conf, count, skew: measureSkew(splits.map((parts) => this.loadEstimator.estimateLoad(parts))) };
  }

  private async tryValue(parameter: TuningParameter, value: number): Promise<TuningCandidate> {
    const cachedCandidate = this.candidatesByValue.get(value);
    if (cachedCandidate) return cachedCandidate;
    const conf = parameter.getConf(value);
    const plannedJob = await planJobWithConf(this.originalJob, conf).catch((error: unknown) => {
      // The job's original configuration was planned successfully, so treat an input error as a rejection for
      // too many splits.
      if (
        error instanceof InputError &&
        error.details.kind !== 'transient' &&
        error.details.kind !== 'stopped'
      )
        return undefined;
      throw error;
    });
    const candidate = plannedJob
      ? await this.measurePlan(plannedJob)
      : { conf, count: Infinity, skew: Infinity };
    this.candidatesByValue.set(value, candidate);
    const isBest = plannedJob && (!this.best || this.compareCandidates(candidate, this.best) < 0);
    (isBest ? this.best?.plannedJob : plannedJob)?.dispose();
    if (isBest) this.best = { ...candidate, plannedJob };
    return candidate;
  }

  /**
   * Returns the nearest tried values that produce more and fewer splits than `count`. A bound defaults to
   * just outside the parameter's range.
   */
  private findBracket(parameter: TuningParameter, count: number): [number, number] {
    const entries = [...this.candidatesByValue];
    const high = Math.min(
      parameter.max + 1,
      ...entries.flatMap(([value, candidate]) => (candidate.count < count ? value : [])),
    );
    const lowerValues = entries.flatMap(([value, candidate]) =>
      candidate.count > count && value < high ? value : [],
    );
    return [Math.max(parameter.min - 1, ...lowerValues), high];
  }

  /**
   * Searches until a value produces the target split count, or two consecutive values produce more and fewer
   * splits.
   */
  private async searchForCount(parameter: TuningParameter): Promise<void> {
    const guesses = parameter.initialValues.map((guess) =>
      Math.max(parameter.min, Math.min(parameter.max, guess)),
    );
    for (let [value, step] = [guesses.shift()!, 0]; ; step++) {
      const { count } = await this.tryValue(parameter, value);
      const [low, high] = this.findBracket(parameter, this.targetSplitCount);
      if (count === this.targetSplitCount || high - low <= 1) return;
      // Proportional scaling usually finds the value immediately. Otherwise, probe the open end of the range,
      // then bisect geometrically.
      let nextValue = Math.sqrt(Math.max(1, low) * high);
      if (step < MAX_PROPORTIONAL_STEPS) nextValue = (value * count) / this.targetSplitCount;
      else if (high > parameter.max) nextValue = parameter.max;
      else if (low < parameter.min) nextValue = high / 16;
      if (step === 0 && Math.abs(count - this.targetSplitCount) === 1)
        nextValue = value + (nextValue - value) * FINE_STEP_FRACTION;
      if (step === 0 && guesses[0] > low && guesses[0] < high) [nextValue] = guesses;
      value = Math.max(low + 1, Math.min(high - 1, Math.round(nextValue)));
    }
  }

  /**
   * Tries a grid of values around the best value, then repeats with a finer grid around the new best value.
   */
  private async searchGrid(parameter: TuningParameter): Promise<void> {
    const maxCandidateCount =
      this.candidatesByValue.size +
      Math.min(MAX_REFINING_PLANS, Math.floor(REFINING_BUDGET / parameter.cost));
    const findBestEntry = (): [number, TuningCandidate] =>
      [...this.candidatesByValue].reduce((a, b) => (this.compareCandidates(b[1], a[1]) < 0 ? b : a));
    const [start, { count }] = findBestEntry();
    const [low, high] = this.findBracket(parameter, count);
    let radius = Math.min(Math.max(start - low, high - start), count > 1 ? start / Math.sqrt(count) : 0);
    for (; radius >= 0.5; radius /= (GRID_POINT_COUNT - 1) / 2) {
      const [center] = findBestEntry();
      const from = Math.max(parameter.min, Math.floor(center - radius));
      for (const offset of sampleIndexes(
        Math.min(parameter.max, Math.ceil(center + radius)) - from + 1,
        GRID_POINT_COUNT,
      )) {
        if (this.hasReachedTarget(TARGET_SKEW) || this.candidatesByValue.size >= maxCandidateCount) return;
        await this.tryValue(parameter, from + offset);
      }
    }
  }

  async tuneParameter(parameter: TuningParameter): Promise<void> {
    this.candidatesByValue = new Map();
    await this.searchForCount(parameter);
    await this.searchGrid(parameter);
  }
}

function getChangedProperties(before: Conf, after: Conf): SplitTuningResult['changedProperties'] {
  const keys = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  return Object.fromEntries(keys.map((key) => [key, after[key] ?? null]));
}

/**
 * Returns the plan whose split count is nearest to `targetSplitCount`, with ties broken by the lowest skew.
 * Disposes `originalJob` unless it is the returned plan.
 */
export async function tuneSplitCount(
  originalJob: PlannedJob,
  targetSplitCount: number,
): Promise<{ plannedJob: PlannedJob; tuningResult: SplitTuningResult }> {
  const { job, plan } = originalJob;
  const loadEstimator = await SplitLoadEstimator.create(originalJob);
  const search = new SplitCountSearch(originalJob, loadEstimator, targetSplitCount);
  const baseline = await search.measurePlan(originalJob);
  for (const parameter of getPlanner(plan).getTuningParameters(plan, job.conf, targetSplitCount)) {
    if (search.hasReachedTarget(parameter.isLastResort ? MAX_TOLERABLE_SKEW : TARGET_SKEW)) break;
    await search.tuneParameter(parameter);
  }
  const { best } = search;
  const improvement = search.compareCandidates(baseline, best ?? baseline);
  // A change without an improvement is accepted only if it produces the requested split count.
  const plannedJob =
    best && (improvement > 0 || (improvement === 0 && best.count === targetSplitCount))
      ? best.plannedJob
      : originalJob;
  (plannedJob === originalJob ? best?.plannedJob : originalJob)?.dispose();
  const unsplitFile = search.hasReachedTarget(TARGET_SKEW)
    ? undefined
    : await findUnsplitFile(plannedJob, targetSplitCount);
  const limitingFactors = await findLimitingFactors({
    plannedJob,
    job: plannedJob.job,
    plan: plannedJob.plan,
    loadEstimator,
    targetSplitCount,
    unsplitFile,
  });
  return {
    plannedJob,
    tuningResult: {
      targetSplitCount,
      changedProperties: getChangedProperties(job.conf, plannedJob.job.conf),
      limitingFactors,
    },
  };
}
