// Infers a project from its directory layout if no build tool can describe the project.
import fs from 'node:fs';
import path from 'node:path';
import { findFileInAncestors } from '../../../platform/paths';
import { listPaths } from '../tools';
import type { JvmProject } from './build';

const MAX_MODULE_DEPTH = 3;
const NON_MODULE_DIRECTORY = /^(?:\.|(?:src|target|build|node_modules)$)/;
const CLASSPATH_DIRECTORIES = [
  'src/main/resources',
  'target/classes',
  ...['java', 'scala', 'kotlin'].map((language) => `build/classes/${language}/main`),
];

function findModules(directory: string, depth: number): string[] {
  const children = depth === 0 ? [] : fs.readdirSync(directory, { withFileTypes: true });
  return [
    ...(fs.existsSync(path.join(directory, 'src')) ? [directory] : []),
    ...children
      .filter((entry) => entry.isDirectory() && !NON_MODULE_DIRECTORY.test(entry.name))
      .flatMap(({ name }) => findModules(path.join(directory, name), depth - 1)),
  ];
}

/** Returns the parent of the `src` directory that contains `directory`. */
function findEnclosingModule(directory: string): string | undefined {
  const sourceDirectory = findFileInAncestors(directory, ['src']);
  return sourceDirectory && `${directory}${path.sep}`.startsWith(sourceDirectory + path.sep)
    ? path.dirname(sourceDirectory)
    : undefined;
}

/**
 * Reads an Eclipse project's `.classpath` and encoding. Eclipse source directories also contain the
 * resources.
 */
function readEclipseProject(directory: string): JvmProject | undefined {
  const file = findFileInAncestors(directory, ['.classpath']);
  if (!file) return undefined;
  const entries = fs.readFileSync(file, 'utf8').match(/<classpathentry\b[^>]*>/g) ?? [];
  const getPathsOfKind = (kind: string): string[] =>
    entries
      .filter((entry) => entry.includes(`kind="${kind}"`))
      .map((entry) => path.resolve(path.dirname(file), /\spath="([^"]*)"/.exec(entry)?.[1] ?? ''));
  const preferencesFile = path.join(file, '../.settings/org.eclipse.core.resources.prefs');
  const encoding = fs.existsSync(preferencesFile)
    ? /^encoding\/<project>=(\S+)/m.exec(fs.readFileSync(preferencesFile, 'utf8'))?.[1]
    : undefined;
  return {
    classpath: [...getPathsOfKind('src'), ...getPathsOfKind('lib')],
    sourceDirs: getPathsOfKind('src'),
    buildFiles: [file],
    encoding,
  };
}

/** `root` is the root directory of the whole build, if there is a build. */
export function inferProject(directory: string, root?: string): JvmProject {
  const modules = [
    ...new Set(
      [findEnclosingModule(directory) ?? [], root ? findModules(root, MAX_MODULE_DEPTH) : []].flat(),
    ),
  ];
  const resolveInModules = (names: string[]): string[] =>
    modules.flatMap((module) => names.map((name) => path.join(module, name)));
  const sbtTargets = resolveInModules(['target'])
    .flatMap((target) => listPaths(target))
    .filter((entry) => path.basename(entry).startsWith('scala-'));
  const jars = resolveInModules(['lib', 'libs'])
    .flatMap((lib) => listPaths(lib, true))
    .filter((file) => file.endsWith('.jar'));
  const eclipseProject = readEclipseProject(directory);
  const flatSourceDirectories = resolveInModules(['src']).filter(
    (sourceDirectory) => !fs.existsSync(path.join(sourceDirectory, 'main')),
  );
  return {
    classpath: [
      ...(eclipseProject?.classpath ?? []),
      ...resolveInModules(CLASSPATH_DIRECTORIES),
      ...flatSourceDirectories,
      ...sbtTargets.map((target) => path.join(target, 'classes')),
      ...jars,
    ],
    sourceDirs: [
      ...(eclipseProject?.sourceDirs ?? []),
      ...resolveInModules(['java', 'scala', 'kotlin'].map((language) => `src/main/${language}`)),
    ],
    buildFiles: eclipseProject?.buildFiles ?? [],
    encoding: eclipseProject?.encoding,
  };
}
