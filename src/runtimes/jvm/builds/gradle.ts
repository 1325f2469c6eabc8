import fs from 'node:fs';
import path from 'node:path';
import { getBundledPath } from '../../../platform/bundle';
import { createTemporaryDirectory } from '../../../platform/cleanup';
import { findFileInAncestors } from '../../../platform/paths';
import { listPaths } from '../tools';
import { type BuildTool, isInTestSources, type JvmProject } from './build';
import { inferProject } from './conventions';
import { extractBuildFailure } from './first-error';

export const GRADLE_SETTINGS_FILES = ['settings.gradle', 'settings.gradle.kts'];
const GRADLE_QUIET_ARGUMENTS = ['--quiet', '--no-daemon', '--console=plain'];
/**
 * Disables the features that conflict with project.gradle, which reads other projects while a task runs.
 * Unlike flags, system properties are accepted by every Gradle version.
 */
const SERIAL_BUILD_ARGUMENTS = [
  'configuration-cache',
  'unsafe.configuration-cache',
  'isolated-projects',
  'unsafe.isolated-projects',
  'parallel',
  'configureondemand',
].map((name) => `-Dorg.gradle.${name}=false`);
const BUILD_FILE_EXTENSION = /\.(?:gradle|kts|properties|toml|lockfile|groovy|kt)$/;

const findGradleRoot = (buildFile: string): string =>
  path.dirname(findFileInAncestors(path.dirname(buildFile), GRADLE_SETTINGS_FILES) ?? buildFile);

export const gradle: BuildTool = {
  name: 'Gradle',
  program: 'gradle',
  findRoot: findGradleRoot,

  findBuildFiles(buildFile) {
    const root = findGradleRoot(buildFile);
    const directories = [
      path.dirname(buildFile),
      root,
      path.join(root, 'gradle'),
      path.join(root, 'buildSrc'),
    ];
    const files = [
      ...directories.flatMap((directory) => listPaths(directory)),
      ...listPaths(path.join(root, 'buildSrc/src'), true),
    ];
    return [
      ...files.filter((file) => BUILD_FILE_EXTENSION.test(file) && fs.statSync(file).isFile()),
      path.join(root, 'gradle.properties'),
    ];
  },

  async describeProject(runBuildTool, buildFile, directory) {
    const temporaryDirectory = createTemporaryDirectory();
    const outputFile = path.join(temporaryDirectory.path, 'project.json');
    try {
      const args = [
        ...GRADLE_QUIET_ARGUMENTS,
        ...SERIAL_BUILD_ARGUMENTS,
        '--init-script',
        getBundledPath('bridge/project.gradle'),
        'inputformatProject',
      ];
      const result = await runBuildTool(args, path.dirname(buildFile), {
        INPUTFORMAT_DIRECTORY: directory,
        INPUTFORMAT_OUTPUT: outputFile,
      });
      if (!fs.existsSync(outputFile)) return extractBuildFailure(result);
      const { problems, encoding, included, ...project } = JSON.parse(
        fs.readFileSync(outputFile, 'utf8'),
      ) as JvmProject & {
        problems: string[];
        included: string[];
      };
      const error = [...new Set(problems.map((text) => text.split('\n')[0]))].join(' ');
      // Gradle reports only the root directory of an included build, so its source directories are inferred.
      const includedSourceDirs = included.flatMap((root) => inferProject(root, root).sourceDirs);
      return {
        ...project,
        sourceDirs: [...project.sourceDirs, ...includedSourceDirs],
        encoding: encoding ?? undefined,
        problem: error ? { error, log: problems.join('\n') } : undefined,
      };
    } finally {
      temporaryDirectory.remove();
    }
  },

  async compileProject(runBuildTool, buildFile, directory) {
    const result = await runBuildTool(
      [...GRADLE_QUIET_ARGUMENTS, isInTestSources(directory) ? 'testClasses' : 'classes'],
      path.dirname(buildFile),
    );
    return result.ok ? undefined : extractBuildFailure(result);
  },
};
