// The interface that the Maven and Gradle integrations implement.
import path from 'node:path';
import which from 'which';
import { findFileInAncestors } from '../../../platform/paths';
import type { ToolResult } from '../tools';

export const BUILD_FILES = ['pom.xml', 'build.gradle', 'build.gradle.kts'];

export function findBuildFile(directory: string): string | undefined {
  return findFileInAncestors(path.resolve(directory), BUILD_FILES);
}

/** An error that prevented a build tool from describing or compiling a project completely. */
export interface BuildToolFailure {
  /** The first relevant error message in the build log. */
  error: string;
  log?: string;
}

/** A module, together with the sibling modules that it depends on. */
export interface JvmProject {
  /** Jars, and directories of classes and resources. */
  classpath: string[];
  sourceDirs: string[];
  /**
   * The build tool is queried again when one of these files, or any file in one of these directories,
   * changes.
   */
  buildFiles: string[];
  encoding?: string;
  problem?: BuildToolFailure;
}

export type BuildRunner = (args: string[], cwd: string, env?: NodeJS.ProcessEnv) => Promise<ToolResult>;

export interface BuildTool {
  name: string;
  program: string;
  /** Returns the root directory of the build that contains `buildFile`. */
  findRoot(buildFile: string): string;
  /**
   * Returns the files that affect the module of `buildFile`, as far as they can be found without running the
   * tool.
   */
  findBuildFiles(buildFile: string): string[];
  /**
   * `directory` contains the reader's source file. Returns a `BuildToolFailure` if the tool produced no
   * project description.
   */
  describeProject(
    runBuildTool: BuildRunner,
    buildFile: string,
    directory: string,
  ): Promise<JvmProject | BuildToolFailure>;
  compileProject(
    runBuildTool: BuildRunner,
    buildFile: string,
    directory: string,
  ): Promise<BuildToolFailure | undefined>;
}

/** Returns the project's wrapper script for the tool `name`, or else the tool on PATH. */
export function findBuildToolExecutable(directory: string, name: string): string | undefined {
  const wrapper = findFileInAncestors(
    directory,
    process.platform === 'win32' ? [`${name}w.cmd`, `${name}w.bat`] : [`${name}w`],
  );
  // A wrapper that was extracted from an archive may not be executable.
  return (
    [wrapper, name].map((program) => program && which.sync(program, { nothrow: true })).find(Boolean) ??
    undefined
  );
}

export const isInTestSources = (directory: string): boolean => /[\\/]src[\\/]test(?:[\\/]|$)/.test(directory);
