import { t } from '@vscode/l10n';
import { createExplanation } from './common';
import type { Planner } from './planner';

/** Adapts `planner` to a job that replays one logged task, whose split is already known. */
export function createLoggedTaskPlanner(planner: Planner): Planner {
  return {
    ...planner,
    isInFileOrder: false,
    runsUserCode: false,
    readsInput: false,
    getTargetSize: undefined,
    explainPlan: (plan) =>
      createExplanation(plan, {
        formula:
          plan.splitCount > 1
            ? t('One split per part of the logged task, because this format does not combine files')
            : t('The split of the logged task; the split size properties do not apply'),
        dividesFiles: false,
      }),
  };
}
