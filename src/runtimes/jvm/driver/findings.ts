// Findings about a driver's submission.
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import { canSubmitMoreJobs } from './chain';
import type { SubmittedJob } from './submitted-job';

function checkRejectedSubmission({ rejection }: SubmittedJob): Finding[] {
  if (!rejection) return [];
  if (rejection.existingOutputPath === undefined) {
    const message = t('Hadoop would reject this job: {0}', rejection.validationError ?? '');
    return [{ id: 'output-invalid', severity: 'warning', message }];
  }
  const message = t(
    'The output directory {0} exists, and the driver does not delete it, so the real job would fail with FileAlreadyExistsException.',
    rejection.existingOutputPath,
  );
  return [{ id: 'output-exists', severity: 'warning', message }];
}

function checkChainedJobs(submittedJob: SubmittedJob): Finding[] {
  if (!submittedJob.usesJobControl && !canSubmitMoreJobs(submittedJob.frames)) return [];
  const message = t(
    'The driver was stopped at its first job submission. It may submit more jobs, which are not previewed.',
  );
  return [{ id: 'first-job', severity: 'note', message }];
}

export function getSubmissionFindings(submittedJob: SubmittedJob): Finding[] {
  return [...checkRejectedSubmission(submittedJob), ...checkChainedJobs(submittedJob)];
}
