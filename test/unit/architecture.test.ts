// Checks the rules in docs/architecture.md that the linter does not enforce.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { ROOT } from '../support/tools';

const SOURCE_DIRECTORY = path.join(ROOT, 'src');
const SOURCE_FILES = fs
  .readdirSync(SOURCE_DIRECTORY, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile())
  .map((entry) => path.relative(SOURCE_DIRECTORY, path.join(entry.parentPath, entry.name)));
const readSourceFile = (file: string) => fs.readFileSync(path.join(SOURCE_DIRECTORY, file), 'utf8');

/** Returns the source files that `file` imports, including type-only and dynamic imports. */
function getImports(file: string) {
  return ts
    .preProcessFile(readSourceFile(file), true, true)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => path.join(path.dirname(file), fileName))
    .flatMap((base) =>
      [`${base}.ts`, `${base}.tsx`, path.join(base, 'index.ts')].filter((name) =>
        SOURCE_FILES.includes(name),
      ),
    );
}

describe('The source tree', () => {
  const scripts = SOURCE_FILES.filter((file) => /\.tsx?$/.test(file));

  it('has no import cycle', () => {
    const cycles: string[] = [];
    const visitedFiles = new Set<string>();
    const visitFile = (file: string, importChain: string[]) => {
      if (importChain.includes(file))
        cycles.push([...importChain.slice(importChain.indexOf(file)), file].join(' > '));
      if (importChain.includes(file) || visitedFiles.has(file)) return;
      for (const importedFile of getImports(file)) visitFile(importedFile, [...importChain, file]);
      visitedFiles.add(file);
    };
    for (const file of scripts) visitFile(file, []);
    assert.ok(getImports(path.join('cli', 'main.ts')).length > 0);
    assert.deepEqual(cycles, []);
  });

  it('has every file and directory that docs/architecture.md names', () => {
    const page = fs.readFileSync(path.join(ROOT, 'docs/architecture.md'), 'utf8');
    const paths: string[] = page.match(/(?<=`)[a-z]+(?:\/[\w.-]+)+(?=`)/g)!;
    const missingPaths = paths.filter(
      (name) => ![SOURCE_DIRECTORY, ROOT].some((root) => fs.existsSync(path.join(root, name))),
    );
    assert.deepEqual([paths.length > 50, missingPaths], [true, []]);
  });

  it('has no file at its root, and no directory with more than 16 files', () => {
    const directories = SOURCE_FILES.map((file) => path.dirname(file));
    const oversizedDirectories = [...new Set(directories)].filter(
      (directory) => directories.filter((other) => other === directory).length > 16,
    );
    assert.deepEqual([directories.includes('.'), oversizedDirectories], [false, []]);
  });

  it('has a lint rule that lets no two directories of engine import each other', async () => {
    const { isImportAllowed } = await import('../../scripts/allowed-imports.mjs');
    const directories = [
      ...new Set(scripts.map((file) => path.dirname(file).replaceAll(path.sep, '/'))),
    ].filter((directory) => directory.startsWith('engine'));
    const canImport = (importer: string, target: string) =>
      isImportAllowed(`${importer}/a.ts`, `${target}/b`);
    // Exactly one direction is allowed for each pair.
    const unorderedPairs = directories.flatMap((a) =>
      directories.filter((b) => a < b && canImport(a, b) === canImport(b, a)).map((b) => [a, b]),
    );
    assert.deepEqual([directories.length > 20, unorderedPairs], [true, []]);
  });

  it("compares a planner's name only in engine/planners", () => {
    const matchingFiles = scripts.filter((file) =>
      /planner(?:\.name)? [!=]==|switch \([\w.]*planner\)/i.test(readSourceFile(file)),
    );
    assert.deepEqual(
      matchingFiles.filter((file) => !file.startsWith(path.join('engine', 'planners'))),
      [],
    );
  });
});
