// Resolves a list of dependencies with Maven, independently of any project.
import fs from 'node:fs';
import path from 'node:path';
import { createTemporaryDirectory } from '../../../platform/cleanup';
import { splitClasspath } from '../../../platform/paths';
import type { BuildToolFailure, BuildRunner } from './build';
import { extractBuildFailure } from './first-error';
import { createElement, type PomElement, getArtifactId, selectElements, toXml } from './pom';

export const MAVEN_QUIET_ARGUMENTS = ['--batch-mode', '--quiet'];
/** Maven reports only one unreadable POM per run, so resolution may take several attempts. */
const MAX_ATTEMPTS = 8;
/**
 * Matches the unresolved artifacts in Maven's log. An artifact whose resolution failed in an earlier run
 * follows the project's name.
 */
const UNRESOLVED_ARTIFACTS =
  /(?:could not be resolved:|artifact descriptor for|(?:find|transfer) artifact|Failure to (?:find|transfer)|for project \S+:|\] dependency:) ((?:[\w.-]+:[\w.:-]+(?: \(\w+\))?(?:, )?)+)/g;

/**
 * The plugin version is pinned, since older versions write `outputFile` in the platform's default encoding.
 */
export const createBuildClasspathArguments = (outputFile: string): string[] => [
  'org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath',
  `-Dmdep.outputFile=${outputFile}`,
  '-DoutputEncoding=UTF-8',
];

function createCoordinateElements(id: string): PomElement[] {
  const [group, name] = id.split(':');
  return [createElement('groupId', group), createElement('artifactId', name)];
}

/** Creates a `<dependency>` element from `group:name:version`, optionally followed by `:classifier`. */
export function createDependency(coordinates: string): PomElement {
  const [, , version, ...classifier] = coordinates.split(':');
  const versionElements = [
    createElement('version', version),
    ...classifier.map((text) => createElement('classifier', text)),
  ];
  return createElement('dependency', [...createCoordinateElements(coordinates), ...versionElements]);
}

function excludeArtifacts(dependencies: PomElement[], missingIds: Set<string>): PomElement[] {
  const exclusions = [...missingIds].map((id) => createElement('exclusion', createCoordinateElements(id)));
  return dependencies
    .filter((dependency) => !missingIds.has(getArtifactId(dependency)))
    .map((dependency) =>
      createElement('dependency', [
        ...dependency.children.filter(({ name }) => name !== 'exclusions'),
        createElement('exclusions', [...selectElements(dependency, 'exclusions/exclusion'), ...exclusions]),
      ]),
    );
}

export interface DependencyResolution {
  jars: string[];
  /** The artifacts that could not be resolved, as `group:name`. */
  missingIds: string[];
  problem?: BuildToolFailure;
}

/**
 * Returns the jars that can be resolved. `sections` are additional POM elements, such as `<repositories>`.
 */
export async function resolveDependencies(
  runBuildTool: BuildRunner,
  cwd: string,
  dependencies: PomElement[],
  sections: PomElement[] = [],
): Promise<DependencyResolution> {
  const temporaryDirectory = createTemporaryDirectory();
  const [pom, outputFile] = ['pom.xml', 'classpath'].map((name) => path.join(temporaryDirectory.path, name));
  const missingIds = new Set<string>();
  let problem: BuildToolFailure | undefined;
  let activeSections = sections;
  try {
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      const project = createElement('project', [
        createElement('modelVersion', '4.0.0'),
        ...createCoordinateElements('inputformat:classpath'),
        createElement('version', '1'),
        ...activeSections,
        createElement('dependencies', excludeArtifacts(dependencies, missingIds)),
      ]);
      fs.writeFileSync(pom, toXml(project));
      const result = await runBuildTool(
        [...MAVEN_QUIET_ARGUMENTS, '--file', pom, ...createBuildClasspathArguments(outputFile)],
        cwd,
      );
      if (result.ok) {
        const jars = fs.existsSync(outputFile) ? splitClasspath(fs.readFileSync(outputFile, 'utf8')) : [];
        return { jars, missingIds: [...missingIds], problem };
      }
      problem ??= extractBuildFailure(result);
      const unresolvedCoordinates = [...result.log.matchAll(UNRESOLVED_ARTIFACTS)].flatMap(([, list]) =>
        list.split(', '),
      );
      const newlyMissingIds = unresolvedCoordinates
        .map((coordinates) => coordinates.split(':', 2).join(':'))
        .filter((id) => !missingIds.has(id));
      if (newlyMissingIds.length === 0) break;
      // An unreachable repository is queried before Maven Central, and can prevent the resolution of
      // artifacts that Central has.
      const hasRepositories = activeSections.some(({ name }) => name === 'repositories');
      if (hasRepositories && /transfer/.test(result.log))
        activeSections = activeSections.filter(({ name }) => name !== 'repositories');
      else for (const id of newlyMissingIds) missingIds.add(id);
    }
    return { jars: [], missingIds: dependencies.map(getArtifactId), problem };
  } finally {
    temporaryDirectory.remove();
  }
}
