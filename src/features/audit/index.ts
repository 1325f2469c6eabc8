import type { AuditReport } from '../../common/data/audit';
import type { RecordDigest } from '../../common/data/digest';
import { findLargestFile, sumFileLengths } from '../../common/data/splits';
import { getBaseName } from '../../common/formatting/paths';
import { omitSecrets } from '../../engine/conf/secrets';
import { escapeGlob } from '../../engine/fs/glob';
import type { PlannedJob } from '../../runtimes/contract/runtime';
import { Auditor, MAX_EXHAUSTIVE_BYTES } from './auditor';
import { SampleRunner, type SampleWriter, trimToCompleteLines } from './samples';
import { auditVariants } from './variants';

const VARIANT_SAMPLE_BYTES = 2048;
const MAX_SOURCE_BYTES = 2 ** 20;
const COMMENT_PATTERN = /^\s*(?:\/\/|\/?\*).*/gm;
const LITERAL_PATTERN = /(["'`/])(?:(?!\1)[^\\\n]|\\.)+\1/g;

export interface AuditRequest {
  /** Writes temporary sample files. If set, the audit also tests variants of the input. */
  writeSample?: SampleWriter;
  onProgress?: (fraction: number) => void;
  /** Called with the digest of the unsplit read, which includes the reader's diagnostics. */
  onUnsplitRead?: (digest: RecordDigest) => void;
}

/**
 * Returns the text that the reader may match against its input: the job's configuration values, and the
 * string and regular expression literals in the reader's source files.
 */
async function collectReservedText({ job, plan: { sources }, inputFiles }: PlannedJob): Promise<string> {
  const texts = Object.values(omitSecrets(job.conf).conf);
  for (const source of sources) {
    const code = (await inputFiles.readBytes(source.replaceAll('\\', '/'), 0, MAX_SOURCE_BYTES)).toString();
    texts.push(...(code.replace(COMMENT_PATTERN, '').match(LITERAL_PATTERN) ?? []));
  }
  return texts.join(' ');
}

export async function auditJob(
  plannedJob: PlannedJob,
  { writeSample, onProgress, onUnsplitRead }: AuditRequest = {},
): Promise<AuditReport> {
  const { job, plan } = plannedJob;
  const auditor = new Auditor(plannedJob, {
    onProgress: (fraction) => onProgress?.(writeSample ? fraction / 2 : fraction),
  });
  const report = await auditor.run();
  onUnsplitRead?.(auditor.reference.digest);
  const file = findLargestFile(plan.files);
  if (!writeSample || !file || report.verdict !== 'consistent') return report;
  const isTruncated = file.length > MAX_EXHAUSTIVE_BYTES;
  if (!isTruncated && sumFileLengths(plan.files) > MAX_EXHAUSTIVE_BYTES) {
    // The audit of the full input was sampled, but this file alone is small enough for an exhaustive audit.
    using singleFileJob = await plannedJob.runtime.planJob({ ...job, paths: [escapeGlob(file.path)] });
    const { counterexample } = await new Auditor(singleFileJob).run();
    if (counterexample)
      return { ...report, verdict: 'inconsistent', counterexample: { ...counterexample, partial: true } };
  }
  const sample = trimToCompleteLines(
    await plannedJob.inputFiles.readBytes(file.path, 0, isTruncated ? VARIANT_SAMPLE_BYTES : file.length),
    false,
    isTruncated,
  );
  const { testedVariants, skippedVariants, counterexample } = await auditVariants(
    new SampleRunner(plannedJob, writeSample, getBaseName(file.path)),
    sample,
    await collectReservedText(plannedJob),
  );
  return {
    ...report,
    verdict: counterexample ? 'inconsistent' : 'consistent',
    counterexample,
    variantsUntried: testedVariants.length === 0 || undefined,
    coverage: {
      ...report.coverage,
      variants: testedVariants,
      skippedVariants: skippedVariants.length > 0 ? skippedVariants : undefined,
    },
  };
}
