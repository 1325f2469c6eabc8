// Hadoop's client jars do not include S3A, so a job that reads S3 may need additional jars.
import { t } from '@vscode/l10n';
import type { Job } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import { getScheme } from '../../../engine/fs/path';
import type { RuntimeHooks } from '../../contract/hooks';
import { getHadoopVersion, hasClass } from '../classpath/hadoop-jars';
import { fetchJars, getCachedJars } from '../classpath/maven-central';
import { getHadoopAwsCoordinates, getS3aArtifacts } from './artifacts';
import { getS3Roots } from './configuration';

const S3A_FILE_SYSTEM_CLASS = 'org.apache.hadoop.fs.s3a.S3AFileSystem';

function hasFileSystemClass(root: string, { conf }: Job, entries: string[]): boolean {
  const configuredClass = conf[`fs.${getScheme(root)}.impl`]?.trim();
  return (
    hasClass(entries, S3A_FILE_SYSTEM_CLASS) || (!!configuredClass && hasClass(entries, configuredClass))
  );
}

/** Returns the jars that must be added to `entries` to read the job's S3 paths. */
export async function resolveS3aJars(
  job: Job,
  entries: string[],
  { fetchHadoop, onStatus }: RuntimeHooks,
): Promise<string[]> {
  if (getS3Roots(job).every((root) => hasFileSystemClass(root, job, entries))) return [];
  const version = entries.map(getHadoopVersion).find(Boolean) ?? 'VERSION';
  const artifacts = getS3aArtifacts(version);
  const cachedJars = artifacts && getCachedJars(artifacts);
  if (cachedJars) return cachedJars;
  if (artifacts && fetchHadoop) {
    onStatus?.(t("Downloading Hadoop's jars for S3…"));
    return fetchJars(artifacts);
  }
  const message = t(
    'Hadoop reads S3 with {0}, which is not on the class path.',
    getHadoopAwsCoordinates(version),
  );
  throw new InputError(
    message,
    artifacts
      ? {
          remedy: t(
            'Add hadoop-aws to the class path, or download it with the AWS SDK (15 MB) from Maven Central.',
          ),
          action: 'fetchHadoop',
        }
      : {
          remedy: t(
            'Add hadoop-aws and the AWS SDK to the build, --classpath or inputformat.java.classpath.',
          ),
        },
  );
}
