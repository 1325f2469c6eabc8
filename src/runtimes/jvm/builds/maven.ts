import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createTemporaryDirectory } from '../../../platform/cleanup';
import { findFileInAncestors, splitClasspath } from '../../../platform/paths';
import { listPaths } from '../tools';
import {
  type BuildTool,
  isInTestSources,
  type BuildToolFailure,
  type JvmProject,
  type BuildRunner,
} from './build';
import { extractBuildFailure } from './first-error';
import { createBuildClasspathArguments, MAVEN_QUIET_ARGUMENTS, resolveDependencies } from './maven-resolver';
import {
  type PomElement,
  getArtifactId,
  getChildText,
  getParentCandidates,
  readModulePaths,
  readPom,
  selectElements,
} from './pom';

/** Later plugin versions require Maven 3.9, and a project's wrapper may select an older Maven. */
const EFFECTIVE_POM_GOAL = 'org.apache.maven.plugins:maven-help-plugin:3.5.2:effective-pom';
/**
 * Running up to this phase generates sources, and lets a module resolve sibling modules that were never
 * installed.
 */
const GENERATE_SOURCES_ARGUMENTS = ['test-compile', '-Dmaven.main.skip', '-Dmaven.test.skip'];

const SCHEMA_EXTENSION = /\.(?:avsc|avdl|avpr|proto|thrift|xsd)$/;

function findReachablePoms(startPoms: string[], getLinkedPoms: (pom: string) => string[]): string[] {
  const reachablePoms = new Set(startPoms);
  for (const pom of reachablePoms) for (const linkedPom of getLinkedPoms(pom)) reachablePoms.add(linkedPom);
  return [...reachablePoms];
}

/** Returns the outermost POM that includes `pom` among its modules, or `pom` itself if there is none. */
function findAggregator(pom: string): string {
  let rootPom = pom;
  const modulesByPom = new Map<string, string[]>();
  const getModules = (file: string): string[] => {
    if (!modulesByPom.has(file)) modulesByPom.set(file, readModulePaths(file));
    return modulesByPom.get(file)!;
  };
  const findEnclosingPom = (innerPom: string): string | undefined => {
    const directory = path.dirname(path.dirname(innerPom));
    return directory === path.dirname(innerPom) ? undefined : findFileInAncestors(directory, ['pom.xml']);
  };
  for (const candidatePom of findReachablePoms([pom], (currentPom) => [
    ...getParentCandidates(currentPom),
    findEnclosingPom(currentPom) ?? currentPom,
  ]))
    if (findReachablePoms([candidatePom], getModules).includes(rootPom)) rootPom = candidatePom;
  return rootPom;
}

/**
 * Returns the Maven arguments that select the module `pom` and its dependencies. An aggregator POM selects
 * all of its modules.
 */
function getSelectionArguments(rootPom: string, pom: string): string[] {
  if (rootPom === pom) return ['--file', pom];
  const modules = findReachablePoms([pom], readModulePaths).map((module) =>
    path.relative(path.dirname(rootPom), path.dirname(module)),
  );
  return ['--file', rootPom, '--also-make', '--projects', modules.join(',')];
}

function getSourceDirectories(model: PomElement, includeTests: boolean): string[] {
  const mainSourceDirectory = getChildText(model, 'build/sourceDirectory') ?? '';
  const buildDirectory = getChildText(model, 'build/directory') ?? '';
  const pluginSources = ['executions/execution/configuration', 'configuration'].flatMap((configurationPath) =>
    ['sources/source', 'sourceDirs/sourceDir', 'sourceDirs/source'].flatMap((name) =>
      selectElements(model, `build/plugins/plugin/${configurationPath}/${name}`),
    ),
  );
  const generatedSourceDirectory = path.join(buildDirectory, 'generated-sources');
  return [
    ...[
      ...(includeTests ? [getChildText(model, 'build/testSourceDirectory') ?? mainSourceDirectory] : []),
      mainSourceDirectory,
    ].flatMap((javaDirectory) => [
      javaDirectory,
      ...['scala', 'kotlin'].map((language) => path.join(javaDirectory, '..', language)),
    ]),
    ...pluginSources.map(({ text }) => path.resolve(buildDirectory, '..', text)),
    ...[
      generatedSourceDirectory,
      ...listPaths(generatedSourceDirectory).flatMap((directory) => [
        directory,
        path.join(directory, 'java'),
      ]),
    ],
  ];
}

const getResources = (model: PomElement, includeTests: boolean): PomElement[] => [
  ...(includeTests ? selectElements(model, 'build/testResources/testResource') : []),
  ...selectElements(model, 'build/resources/resource'),
];
const isFiltered = (resource: PomElement): boolean => getChildText(resource, 'filtering') === 'true';
const getResourceDirectory = (resource: PomElement): string => getChildText(resource, 'directory') ?? '';

/**
 * Resource directories are used directly, unless Maven filters them; the filtered copies in the output
 * directory then take precedence.
 */
function getClassDirectories(model: PomElement, includeTests: boolean): string[] {
  const resources = getResources(model, includeTests);
  const filteredDirectories = resources.filter(isFiltered).map(getResourceDirectory);
  return [
    ...resources.map(getResourceDirectory).filter((directory) => !filteredDirectories.includes(directory)),
    ...[...(includeTests ? ['testOutputDirectory'] : []), 'outputDirectory'].flatMap(
      (name) => getChildText(model, `build/${name}`) ?? [],
    ),
    ...filteredDirectories,
  ];
}

/** Returns the files and directories from which sources and resources may be generated. */
function getGeneratorInputs(model: PomElement, includeTests: boolean): string[] {
  const resources = getResources(model, includeTests);
  const mainDirectory = path.resolve(getChildText(model, 'build/directory') ?? '', '../src/main');
  return [
    ...resources.filter(isFiltered).map(getResourceDirectory),
    ...resources
      .flatMap((resource) => listPaths(getResourceDirectory(resource), true))
      .filter((file) => SCHEMA_EXTENSION.test(file)),
    ...listPaths(mainDirectory).filter(
      (directory) => !/^(?:java|scala|kotlin|resources|webapp)$/.test(path.basename(directory)),
    ),
  ];
}

/**
 * Returns the modules' dependencies from outside the build, ordered from the nearest module to the farthest.
 */
function getExternalDependencies(models: PomElement[]): PomElement[] {
  const visitedIds = new Set(models.map(getArtifactId));
  return models
    .flatMap((model) => selectElements(model, 'dependencies/dependency'))
    .filter((dependency) => {
      const id = getArtifactId(dependency) + (getChildText(dependency, 'classifier') ?? '');
      return !visitedIds.has(getArtifactId(dependency)) && !visitedIds.has(id) && visitedIds.add(id);
    })
    .filter((dependency) => fs.existsSync(getChildText(dependency, 'systemPath') ?? '.'));
}

async function describeModule(
  runBuildTool: BuildRunner,
  rootPom: string,
  pom: string,
  includeTests: boolean,
): Promise<JvmProject | BuildToolFailure> {
  const temporaryDirectory = createTemporaryDirectory();
  const [effectivePomFile, classpathFile] = ['effective.xml', 'classpath'].map((name) =>
    path.join(temporaryDirectory.path, name),
  );
  try {
    const goals = [
      EFFECTIVE_POM_GOAL,
      `-Doutput=${effectivePomFile}`,
      ...GENERATE_SOURCES_ARGUMENTS,
      ...createBuildClasspathArguments(classpathFile),
    ];
    const result = await runBuildTool(
      [...MAVEN_QUIET_ARGUMENTS, ...getSelectionArguments(rootPom, pom), ...goals],
      path.dirname(rootPom),
    );
    const document = readPom(effectivePomFile);
    // Maven lists each module after its dependencies, so reversing the list puts the requested module first.
    const models = [
      ...selectElements(document, 'project'),
      ...selectElements(document, 'projects/project'),
    ].reverse();
    if (models.length === 0) return extractBuildFailure(result);
    // Each module overwrites the previous module's class path file, and a sibling module's sources may need
    // dependencies that are not transitive.
    const listedJars =
      result.ok && fs.existsSync(classpathFile)
        ? splitClasspath(fs.readFileSync(classpathFile, 'utf8'))
        : undefined;
    const requiredDependencies = getExternalDependencies(models);
    const isListed = (dependency: PomElement): boolean =>
      getChildText(dependency, 'scope') === 'test' ||
      getChildText(dependency, 'type') === 'pom' ||
      listedJars!.some(
        (jar) =>
          path.basename(jar).startsWith(`${getChildText(dependency, 'artifactId')}-`) ||
          jar === getChildText(dependency, 'systemPath'),
      );
    const sections = ['repositories', 'dependencyManagement'].flatMap((name) =>
      selectElements(models[0], name),
    );
    const additionalResolution =
      listedJars && requiredDependencies.every(isListed)
        ? undefined
        : await resolveDependencies(runBuildTool, path.dirname(rootPom), requiredDependencies, sections);
    const problem = result.ok ? additionalResolution?.problem : extractBuildFailure(result);
    const collectFromModels = (getPaths: typeof getSourceDirectories): string[] =>
      models.flatMap((model, index) => getPaths(model, includeTests && index === 0));
    // Since Maven 3.10 every POM has an encoding, even a POM that compiles nothing.
    const compiledModels = models.filter((model) => getChildText(model, 'packaging') !== 'pom');
    const listedArtifactDirectories = new Set(listedJars?.map((jar) => path.dirname(path.dirname(jar))));
    return {
      classpath: [
        ...collectFromModels(getClassDirectories),
        ...(listedJars ?? []),
        // Includes only one version of each artifact.
        ...(additionalResolution?.jars.filter(
          (jar) => !listedArtifactDirectories.has(path.dirname(path.dirname(jar))),
        ) ?? []),
      ],
      sourceDirs: collectFromModels(getSourceDirectories),
      buildFiles: collectFromModels(getGeneratorInputs),
      encoding: ['build/plugins/plugin/configuration/encoding', 'properties/project.build.sourceEncoding']
        .flatMap((elementPath) => compiledModels.flatMap((model) => getChildText(model, elementPath) ?? []))
        .at(0),
      problem,
    };
  } finally {
    temporaryDirectory.remove();
  }
}

export const maven: BuildTool = {
  name: 'Maven',
  program: 'mvn',
  findRoot: (pom) => path.dirname(findAggregator(pom)),

  findBuildFiles(pom) {
    const rootPom = findAggregator(pom);
    const poms = findReachablePoms(findReachablePoms([rootPom], readModulePaths), getParentCandidates);
    return [...poms, path.join(rootPom, '../.mvn/maven.config'), path.join(os.homedir(), '.m2/settings.xml')];
  },

  async describeProject(runBuildTool, pom, directory) {
    const rootPom = findAggregator(pom);
    const aggregatorResult = await describeModule(runBuildTool, rootPom, pom, isInTestSources(directory));
    if (!('error' in aggregatorResult) || rootPom === pom) return aggregatorResult;
    // The error may be in another module's POM, so retry with only this module.
    const moduleResult = await describeModule(runBuildTool, pom, pom, isInTestSources(directory));
    return 'error' in moduleResult
      ? aggregatorResult
      : { ...moduleResult, problem: moduleResult.problem && aggregatorResult };
  },

  async compileProject(runBuildTool, pom, directory) {
    const rootPom = findAggregator(pom);
    const result = await runBuildTool(
      [
        ...MAVEN_QUIET_ARGUMENTS,
        ...getSelectionArguments(rootPom, pom),
        isInTestSources(directory) ? 'test-compile' : 'compile',
      ],
      path.dirname(rootPom),
    );
    return result.ok ? undefined : extractBuildFailure(result);
  },
};
