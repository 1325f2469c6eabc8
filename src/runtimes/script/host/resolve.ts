// Resolves an import specifier to a file, and determines whether `ModuleLoader` or Node loads it.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { resolve as resolveAsEsm } from 'import-meta-resolve';
import { findFileInAncestors } from '../../../platform/paths';
import { resolveAliases } from './tsconfig';

export const PACKAGE_NAME = 'inputformat-preview';
const SOURCE_EXTENSIONS = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];

export interface ResolvedImport {
  /** The resolved path, or the name of a built-in Node module. */
  file: string;
  /** Whether `ModuleLoader` evaluates the file separately for each task. */
  isTaskIsolated: boolean;
}

/** TypeScript resolves both `./x` and `./x.js` to `./x.ts`. */
function findSource(basePath: string): string | undefined {
  const candidates = [
    basePath.replace(/\.([cm]?)js$/, '.$1ts'),
    basePath,
    ...SOURCE_EXTENSIONS.map((suffix) => basePath + suffix),
    ...SOURCE_EXTENSIONS.map((suffix) => path.join(basePath, `index${suffix}`)),
  ];
  return candidates.find((candidate) => fs.statSync(candidate, { throwIfNoEntry: false })?.isFile());
}

function tryResolvers(resolvers: (() => string | undefined)[]): string | undefined {
  for (const resolveFile of resolvers) {
    try {
      const file = resolveFile();
      if (file !== undefined) return file;
    } catch {
      // The next resolver may succeed.
    }
  }
  return undefined;
}

/**
 * Returns whether the package that contains `directory` depends on this library, directly or transitively.
 */
function requiresLibrary(directory: string, visitedManifests = new Set<string>()): boolean {
  const manifest = findFileInAncestors(directory, ['package.json']);
  if (!manifest || visitedManifests.has(manifest)) return false;
  visitedManifests.add(manifest);
  const { name, dependencies, peerDependencies, devDependencies } = JSON.parse(
    fs.readFileSync(manifest, 'utf8'),
  ) as Record<string, object | undefined>;
  const packageDirectory = path.dirname(fs.realpathSync(manifest));
  // A package may contain nested, unnamed package.json files that only set the module type.
  if (name === undefined) return requiresLibrary(path.dirname(packageDirectory), visitedManifests);
  if (PACKAGE_NAME in { ...dependencies, ...peerDependencies, ...devDependencies }) return true;
  return Object.keys({ ...dependencies, ...peerDependencies }).some((dependencyName) => {
    const dependencyDirectory = findFileInAncestors(packageDirectory, [`node_modules/${dependencyName}`]);
    return dependencyDirectory !== undefined && requiresLibrary(dependencyDirectory, visitedManifests);
  });
}

/**
 * A package that depends on this library is also loaded by `ModuleLoader`, since Node would load a second
 * copy of the library for that package.
 */
export function resolveImport(specifier: string, importerFile: string): ResolvedImport | undefined {
  const isPathSpecifier = /^\.{1,2}(?:\/|$)/.test(specifier) || path.isAbsolute(specifier);
  const file = tryResolvers([
    (): string | undefined =>
      isPathSpecifier ? findSource(path.resolve(path.dirname(importerFile), specifier)) : undefined,
    (): string => createRequire(importerFile).resolve(specifier),
    (): string | undefined =>
      findSource(fileURLToPath(resolveAsEsm(specifier, pathToFileURL(importerFile).href))),
    (): string | undefined =>
      resolveAliases(specifier, importerFile)
        .map((basePath) => findSource(path.resolve(basePath)))
        .find(Boolean),
  ]);
  if (file === undefined) return undefined;
  if (!path.isAbsolute(file) || file.endsWith('.node')) return { file, isTaskIsolated: false };
  const isTaskIsolated =
    isPathSpecifier ||
    /\.[cm]?ts$/.test(file) ||
    requiresLibrary(path.dirname(file)) ||
    fs.readFileSync(file).includes(PACKAGE_NAME);
  return { file, isTaskIsolated };
}
