import path from 'node:path';
import { t } from '@vscode/l10n';
import type { Finding } from '../../../common/data/findings';
import type { Job, RuntimeOptions } from '../../../common/data/job';
import { InputError } from '../../../common/errors';
import { isSourceFile } from '../../../engine/registry/configured-format';
import { isMavenCoordinates } from '../../../platform/paths';
import type { RuntimeHooks } from '../../contract/hooks';
import {
  fetchMavenArtifacts,
  findProject,
  inferProjectSources,
  type ResolvedProject,
} from '../builds/project';
import { isCompiledLanguage } from '../compiled-format';
import { getLibJars } from '../driver/lib-jars';
import type { Jdk } from '../jdk';
import { resolveS3aJars } from '../s3a/jars';
import {
  expandWildcards,
  findIncompatibleJars,
  findInstalledHadoop,
  getHadoopVersion,
  getJdkHint,
  hasHadoop,
  isHadoopJar,
  isJar,
  isUnsupportedHadoopJar,
} from './hadoop-jars';
import { fetchJars, getCachedJars, getHadoopArtifacts } from './maven-central';

/** The class path that SourceCompiler.java reads. */
export interface Classpath {
  jars: string[];
  /** The directories of the user's classes, which are read again at each reload. */
  directories: string[];
  /**
   * Java classes are compiled from these source roots, and take precedence over older classes in
   * `directories`.
   */
  sourceRoots: string[];
  encoding?: string;
}

export interface ResolvedClasspath {
  classpath: Classpath;
  /** When one of these files changes, the class path is resolved again and the JVM is restarted. */
  watchedFiles: string[];
  /** Warnings about differences between this class path and the class path that the project declares. */
  findings: Finding[];
  /** The build tool's output, if it failed. */
  log?: string;
}

const formatHadoopVersions = (jars: string[]): string =>
  [...new Set(jars.flatMap((jar) => getHadoopVersion(jar) ?? []))].join(', ');

const formatIncompatibleHadoopMessage = (incompatibleJars: string[], jdk: Jdk): string =>
  t('Hadoop {0} cannot run on Java {1}.', formatHadoopVersions(incompatibleJars), jdk.majorVersion);

async function downloadHadoop(
  jdk: Jdk,
  { fetchHadoop, onStatus }: RuntimeHooks,
  incompatibleJars: string[],
  warningMessages: string[],
): Promise<string[]> {
  const artifacts = getHadoopArtifacts(jdk.majorVersion);
  const cachedJars = getCachedJars(artifacts);
  if (cachedJars) return cachedJars;
  if (!fetchHadoop) {
    const [message, remedy] =
      incompatibleJars.length > 0
        ? [
            formatIncompatibleHadoopMessage(incompatibleJars, jdk),
            `${getJdkHint(jdk.majorVersion)} ${t('Alternatively, download the client jars of a compatible Hadoop version (54 MB) from Maven Central.')}`,
          ]
        : [
            t(
              "Hadoop's jars were not found in the project, the class path, `hadoop classpath` or SPARK_HOME.",
            ),
            t(
              'Specify a class path with --classpath or inputformat.java.classpath, or download the Hadoop client jars (54 MB) from Maven Central.',
            ),
          ];
    throw new InputError([message, ...warningMessages].join('\n'), { remedy, action: 'fetchHadoop' });
  }
  onStatus?.(t("Downloading Hadoop's client jars…"));
  return fetchJars(artifacts);
}

function formatHadoopReplacementMessage(droppedJars: string[], runtimeVersion: string, jdk: Jdk): string {
  const droppedVersions = formatHadoopVersions(droppedJars);
  if (droppedJars.some(isUnsupportedHadoopJar))
    return t(
      'Hadoop {0} is not supported (minimum version: 2.5); using Hadoop {1}.',
      droppedVersions,
      runtimeVersion,
    );
  const incompatibleJars = findIncompatibleJars(droppedJars, jdk.majorVersion);
  if (incompatibleJars.length === 0)
    return t(
      'Required Hadoop {0} jars are missing from the class path; using Hadoop {1}.',
      droppedVersions,
      runtimeVersion,
    );
  return t(
    'Hadoop {0} cannot run on Java {1}; using Hadoop {2}.',
    formatHadoopVersions(incompatibleJars),
    jdk.majorVersion,
    runtimeVersion,
  );
}

/** Returns the source file whose project contains the job's classes. */
const getProjectFile = ({ project, mapper, format }: Job): string | undefined =>
  project ?? [mapper, format].find((name) => name !== undefined && isSourceFile(name));

export function getProjectDirectory(job: Job, { projectDir }: RuntimeOptions): string | undefined {
  const file = getProjectFile(job);
  return file === undefined ? projectDir : path.dirname(file);
}

/**
 * Resolves the class path from the configured entries, and then from the project, an installed Hadoop and a
 * download, until it includes Hadoop. `providedJars` are the jars that a framework such as Spark adds itself.
 */
export async function findClasspath(
  job: Job,
  runtimeOptions: RuntimeOptions,
  jdk: Jdk,
  hooks: RuntimeHooks,
  providedJars?: string[],
): Promise<ResolvedClasspath> {
  const directory = getProjectDirectory(job, runtimeOptions);
  const { classpath: configuredEntries = [] } = runtimeOptions;
  const coordinates = configuredEntries.filter(isMavenCoordinates);
  const fetchedDependencies =
    coordinates.length > 0
      ? await fetchMavenArtifacts(coordinates, directory ?? process.cwd(), jdk, hooks)
      : undefined;
  const explicitEntries = expandWildcards([
    ...configuredEntries.filter((entry) => !isMavenCoordinates(entry)),
    ...getLibJars(job),
  ]);
  const needsProject = !hasHadoop(explicitEntries) || isCompiledLanguage(job.format);
  let project: ResolvedProject | undefined;
  if (directory !== undefined && needsProject) project = await findProject(directory, jdk, hooks);
  else if (getProjectFile(job) !== undefined) project = inferProjectSources(directory!);
  const userEntries = [
    ...explicitEntries,
    ...(fetchedDependencies?.classpath ?? []),
    ...(project?.classpath ?? []),
  ];

  const findings: Finding[] = [];
  const location = { path: project?.buildFile };
  for (const { error } of [fetchedDependencies?.problem ?? [], project?.problem ?? []].flat()) {
    const message = t('The class path may be incomplete. {0}', error);
    findings.push({ id: 'build-incomplete', severity: 'warning', message, ...location });
  }
  if (project?.compileProblem) {
    const message = t(
      'Scala or Kotlin sources have changed since they were compiled, so the preview runs stale classes. {0}',
      project.compileProblem.error,
    );
    findings.push({ id: 'classes-stale', severity: 'warning', message, ...location });
  }

  const hasCompleteHadoop = providedJars !== undefined || hasHadoop(userEntries, jdk.majorVersion);
  const installedEntries = hasCompleteHadoop ? [] : await findInstalledHadoop(jdk.majorVersion);
  const hasInstalledHadoop = hasHadoop(installedEntries, jdk.majorVersion);
  const incompatibleJars = providedJars
    ? []
    : findIncompatibleJars([...userEntries, ...installedEntries], jdk.majorVersion);
  const warningMessages = findings.map(({ message }) => message);
  const downloadedJars =
    hasCompleteHadoop || hasInstalledHadoop
      ? []
      : await downloadHadoop(jdk, hooks, incompatibleJars, warningMessages);
  // Two Hadoop versions on one class path would conflict.
  const droppedJars = [
    ...userEntries.filter(hasCompleteHadoop ? isUnsupportedHadoopJar : isHadoopJar),
    ...incompatibleJars,
  ];
  const retainedEntries = [
    ...userEntries.filter((entry) => !droppedJars.includes(entry)),
    ...installedEntries.filter((entry) => !incompatibleJars.includes(entry)),
  ];
  const confDirectories = process.env.HADOOP_CONF_DIR ? [path.resolve(process.env.HADOOP_CONF_DIR)] : [];
  const entries = [...new Set([...retainedEntries, ...downloadedJars, ...confDirectories])];
  const runtimeVersion = formatHadoopVersions(providedJars ?? entries) || '?';
  if (droppedJars.length > 0 && formatHadoopVersions(droppedJars) !== runtimeVersion) {
    const message = formatHadoopReplacementMessage(droppedJars, runtimeVersion, jdk);
    findings.push({ id: 'hadoop-swapped', severity: 'warning', message, ...location });
  } else if (project?.problem && !hasCompleteHadoop) {
    const message = t(
      "The project's Hadoop dependencies could not be resolved; using Hadoop {0}.",
      runtimeVersion,
    );
    findings.push({ id: 'hadoop-swapped', severity: 'warning', message, ...location });
  }
  const s3aJars = await resolveS3aJars(job, [...(providedJars ?? []), ...entries], hooks);
  return {
    classpath: {
      jars: [...new Set([...entries.filter(isJar), ...s3aJars])],
      directories: entries.filter((entry) => !isJar(entry)),
      sourceRoots: project?.sourceDirs ?? [],
      encoding: project?.encoding,
    },
    watchedFiles: [
      ...userEntries.filter(isJar),
      ...(project?.buildFiles ?? []),
      ...(project?.nonJavaSources ?? []),
    ],
    findings,
    log: (project?.compileProblem ?? project?.problem ?? fetchedDependencies?.problem)?.log,
  };
}
