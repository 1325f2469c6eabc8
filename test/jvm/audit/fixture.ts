import path from 'node:path';
import type { AuditReport } from '../../../src/common/data/audit';
import type { Conf, Job } from '../../../src/common/data/job';
import { auditJob } from '../../../src/features/audit';
import { withSampleWriter } from '../../../src/features/audit/sample-writer';
import type { Runtime } from '../../../src/runtimes/contract/runtime';
import { createRuntime } from '../../../src/runtimes/create-runtime';
import { compileJava, HadoopOracle, requireHadoop } from '../../support/hadoop';
import { createJobForContent, RUNTIME_OPTIONS } from '../../support/jobs';
import type { ReaderLanguage } from '../../support/languages';
import { createTempDirectory } from '../../support/tools';
import { JAVA_SOURCES, SCRIPT_SOURCES } from './readers';

export interface AuditFixture {
  createJob(readerName: string, input: string, conf?: Record<string, string | number>): Job;
  runAudit(job: Job, includeVariants?: boolean): Promise<AuditReport>;
  getRuntime(): Runtime;
  /**
   * Reads `job` in real Hadoop with the Java version of its reader, with `conf` merged into its
   * configuration.
   */
  readWithHadoop(job: Job, conf?: Conf): Promise<string[]>;
}

/**
 * Registers hooks that start a runtime and a Hadoop oracle for `readerNames`, which are keys of `READERS` in
 * readers.ts.
 */
export function createAuditFixture(
  { name, runtimeOptions }: ReaderLanguage,
  readerNames: string[],
): AuditFixture {
  const directory = createTempDirectory(
    Object.fromEntries(
      readerNames.flatMap((readerName) => [
        [`${readerName}.java`, JAVA_SOURCES[readerName]],
        [`${readerName}.ts`, SCRIPT_SOURCES[readerName]],
      ]),
    ),
  );
  const createJob: AuditFixture['createJob'] = (readerName, input, conf) =>
    createJobForContent(
      input,
      path.join(directory, `${readerName}.${name === 'Java' ? 'java' : 'ts'}`),
      conf,
    );
  let runtime: Runtime;
  let oracle: HadoopOracle;
  before(async function () {
    const hadoop = await requireHadoop(this);
    const sources = readerNames.map((readerName) => path.join(directory, `${readerName}.java`));
    oracle = new HadoopOracle(hadoop, compileJava(hadoop, sources));
    runtime = await createRuntime(createJob(readerNames[0], ''), { ...RUNTIME_OPTIONS, ...runtimeOptions });
  });
  after(() => {
    oracle?.close();
    runtime?.dispose();
  });
  return {
    createJob,
    getRuntime: () => runtime,
    async runAudit(job, includeVariants) {
      const plannedJob = await runtime.planJob(job);
      return withSampleWriter((sampleWriter) =>
        auditJob(plannedJob, { writeSample: includeVariants ? sampleWriter : undefined }),
      );
    },
    async readWithHadoop(job, conf) {
      const format = path.parse(job.format).name;
      return (await oracle.readLines({ ...job, format, conf: { ...job.conf, ...conf } })).lines;
    },
  };
}
