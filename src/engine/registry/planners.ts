import type { Conf, PlannerName } from '../../common/data/job';
import type { SplitPlan } from '../../common/data/plan';
import * as keys from '../conf/keys';
import * as spark from '../conf/spark-keys';
import { linesPlanner } from '../planners/by-lines';
import { sizePlanner } from '../planners/by-size';
import { combinePlanner } from '../planners/combine';
import { customPlanner } from '../planners/custom';
import { createLoggedTaskPlanner } from '../planners/logged-task';
import type { Planner } from '../planners/planner';
import { dataFramePlanner } from '../spark/planner';

const PLANNERS: Record<PlannerName, Planner> = {
  size: sizePlanner,
  lines: linesPlanner,
  combine: combinePlanner,
  dataframe: dataFramePlanner,
  custom: customPlanner,
};

/** Returns the planner of a plan, which may have been computed in another process. */
export function getPlanner({ planner, task }: Pick<SplitPlan, 'planner' | 'task'>): Planner {
  return task ? createLoggedTaskPlanner(PLANNERS[planner]) : PLANNERS[planner];
}

const SPLITTING_KEYS = new Set([
  keys.SPLIT_MAXSIZE,
  keys.SPLIT_MINSIZE,
  keys.SPLIT_MINSIZE_PERNODE,
  keys.SPLIT_MINSIZE_PERRACK,
  keys.NUM_MAPS,
  keys.LINES_PER_MAP,
  keys.BLOCK_SIZE,
  keys.LOCAL_BLOCK_SIZE,
  spark.MAX_PARTITION_BYTES,
  spark.OPEN_COST,
  spark.MIN_PARTITION_NUM,
  spark.MAX_PARTITION_NUM,
  spark.DEFAULT_PARALLELISM,
  spark.LEAF_PARALLELISM,
]);

export function withoutSplitSizes(conf: Conf): Conf {
  return Object.fromEntries(Object.entries(conf).filter(([key]) => !SPLITTING_KEYS.has(key)));
}

/** Returns whether `a` and `b` differ only in properties that control the split boundaries. */
export function isSplitOnlyChange(a: Conf, b: Conf): boolean {
  return Object.keys({ ...a, ...b }).every((key) => a[key] === b[key] || SPLITTING_KEYS.has(key));
}
