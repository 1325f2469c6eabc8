// Finds the project that contains a reader, from its build tool or, if that fails, from its directory layout.
import fs from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { InputError } from '../../../common/errors';
import { findFileInAncestors } from '../../../platform/paths';
import type { RuntimeHooks } from '../../contract/hooks';
import { fetchJars } from '../classpath/maven-central';
import { isCompiledLanguage } from '../compiled-format';
import type { Jdk } from '../jdk';
import { getCachePath, getModificationTime, listPaths, runTool, writeFileAtomically } from '../tools';
import {
  BUILD_FILES,
  type BuildTool,
  findBuildToolExecutable,
  isInTestSources,
  type BuildToolFailure,
  type JvmProject,
  type BuildRunner,
} from './build';
import { reportBuildWrites } from './build-writes';
import { hashFiles, expandPaths, getCachedProject } from './cache';
import { inferProject } from './conventions';
import { gradle, GRADLE_SETTINGS_FILES } from './gradle';
import { maven } from './maven';
import { createDependency, resolveDependencies } from './maven-resolver';

export interface ResolvedProject extends JvmProject {
  buildFile?: string;
  /** The project's Scala and Kotlin sources, which only its build tool can compile. */
  nonJavaSources: string[];
  /** The reason why the classes of `nonJavaSources` are out of date. */
  compileProblem?: BuildToolFailure;
}

const createBuildRunner =
  (program: string, jdk: Jdk): BuildRunner =>
  (args, cwd, env) =>
    runTool(program, args, { cwd, env: { ...env, JAVA_HOME: jdk.home } });

/**
 * Drops the source directories that the build declares but that do not exist, and lists the Scala and Kotlin
 * sources.
 */
function resolveProjectSources(project: JvmProject): ResolvedProject {
  const sourceDirs = [...new Set(project.sourceDirs)].filter((directory) => fs.existsSync(directory));
  const nonJavaSources = sourceDirs
    .flatMap((directory) => listPaths(directory, true))
    .filter(isCompiledLanguage);
  return { ...project, buildFiles: expandPaths(project.buildFiles), sourceDirs, nonJavaSources };
}

const getLatestModificationTime = (files: string[]): number =>
  files.reduce((time, file) => Math.max(time, getModificationTime(file)), 0);
const getLatestClassModificationTime = ({ classpath }: JvmProject): number =>
  getLatestModificationTime(
    classpath.flatMap((entry) => listPaths(entry, true)).filter((file) => file.endsWith('.class')),
  );
const areClassesUpToDate = (project: ResolvedProject, newestClassMs?: number): boolean =>
  project.nonJavaSources.length === 0 ||
  (newestClassMs ?? getLatestClassModificationTime(project)) >=
    getLatestModificationTime(project.nonJavaSources);

const findEnclosingBuildFile = (directory: string): string | undefined =>
  findFileInAncestors(directory, [...BUILD_FILES, ...GRADLE_SETTINGS_FILES]);
const getBuildTool = (buildFile: string | undefined): BuildTool =>
  buildFile?.endsWith('.xml') ? maven : gradle;

/**
 * Finds a reader's source directories without running a build tool, for a reader whose libraries are all on
 * the configured class path.
 */
export function inferProjectSources(directory: string): ResolvedProject {
  const buildFile = findEnclosingBuildFile(directory);
  const { sourceDirs, encoding } = inferProject(
    directory,
    buildFile && getBuildTool(buildFile).findRoot(buildFile),
  );
  return { classpath: [], buildFiles: [], nonJavaSources: [], sourceDirs, encoding };
}

export async function findProject(
  directory: string,
  jdk: Jdk,
  { onStatus, onFileOperations }: RuntimeHooks,
): Promise<ResolvedProject> {
  const buildFile = findEnclosingBuildFile(directory);
  const tool = getBuildTool(buildFile);
  const program = buildFile && findBuildToolExecutable(path.dirname(buildFile), tool.program);
  if (!program) {
    const project = resolveProjectSources(inferProject(directory, buildFile && tool.findRoot(buildFile)));
    const problem = buildFile ? { error: t('{0} is not installed.', tool.name) } : undefined;
    const compileProblem = areClassesUpToDate(project)
      ? undefined
      : (problem ?? { error: t('Only Maven and Gradle builds are run automatically.') });
    return { ...project, buildFile, problem, compileProblem };
  }
  const runBuildTool = createBuildRunner(program, jdk);
  const runTrackedBuild = <T>(runBuild: () => Promise<T>): Promise<T> =>
    reportBuildWrites(tool.findRoot(buildFile), onFileOperations, runBuild);
  const buildFiles = tool.findBuildFiles(buildFile);
  const project = resolveProjectSources(
    await getCachedProject(
      [buildFile, tool === gradle ? directory : String(isInTestSources(directory)), jdk.home, ...buildFiles],
      async () => {
        onStatus?.(t('Resolving the class path with {0}…', tool.name));
        const result = await runTrackedBuild(() => tool.describeProject(runBuildTool, buildFile, directory));
        const description =
          'error' in result
            ? { ...inferProject(directory, tool.findRoot(buildFile)), problem: result }
            : result;
        return { ...description, buildFiles: [...buildFiles, ...description.buildFiles] };
      },
    ),
  );
  // Modification times are used only until the preview's first build, because a build with no changes
  // rewrites no class files. Afterwards, source hashes are compared.
  const [stampFile, sourceHash] = [
    getCachePath('compiled', ...project.sourceDirs),
    hashFiles(project.nonJavaSources),
  ];
  const newestClassMs = getLatestClassModificationTime(project);
  const isUpToDate =
    fs.existsSync(stampFile) && newestClassMs > 0
      ? fs.readFileSync(stampFile, 'utf8') === sourceHash
      : areClassesUpToDate(project, newestClassMs);
  if (isUpToDate) return { ...project, buildFile };
  onStatus?.(t('Compiling with {0}…', tool.name));
  const compileProblem = await runTrackedBuild(() => tool.compileProject(runBuildTool, buildFile, directory));
  writeFileAtomically(stampFile, compileProblem ? '' : sourceHash);
  return { ...project, buildFile, compileProblem };
}

/** Downloads the jars for `coordinates` (`group:name:version`) and their transitive dependencies. */
export function fetchMavenArtifacts(
  coordinates: string[],
  directory: string,
  jdk: Jdk,
  { onStatus }: RuntimeHooks,
): Promise<JvmProject> {
  const program = findBuildToolExecutable(directory, maven.program);
  return getCachedProject([...coordinates, String(program !== undefined)], async () => {
    onStatus?.(t('Fetching {0}…', coordinates.join(', ')));
    const emptyProjectFields = { sourceDirs: [], buildFiles: [] };
    if (!program) {
      const error = t(
        'Maven is not installed, so the transitive dependencies of {0} were not downloaded.',
        coordinates.join(', '),
      );
      return {
        ...emptyProjectFields,
        classpath: await fetchJars(coordinates.map((text) => [text])),
        problem: { error },
      };
    }
    const { jars, missingIds, problem } = await resolveDependencies(
      createBuildRunner(program, jdk),
      directory,
      coordinates.map(createDependency),
    );
    const failedCoordinates = coordinates.find((text) => missingIds.some((id) => text.startsWith(`${id}:`)));
    if (failedCoordinates === undefined) return { ...emptyProjectFields, classpath: jars, problem };
    throw new InputError(t('{0} could not be downloaded: {1}', failedCoordinates, problem!.error), {
      remedy: t("Check the artifact's name and version, and that the Maven repository is reachable."),
      trace: problem!.log,
    });
  });
}
