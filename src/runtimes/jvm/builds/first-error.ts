import type { ToolResult } from '../tools';
import type { BuildToolFailure } from './build';

const MAX_ERROR_LENGTH = 600;
/** Matches an error line of the Java, Scala or Kotlin compiler. */
const COMPILER_ERROR = /^(?:\[(?:ERROR|Error)\] |e: )?(.*\.(?:java|scala|kt):\[?\d+(?!.*warning).*)$/m;
const GRADLE_ERROR = /^\* What went wrong:\n([^]*?)\n\n/m;
const MAVEN_ERROR = /^(?:\[(?:ERROR|FATAL)\] )+(?!\[|Some problems were|COMPILATION ERROR)(\S.*)$/m;

/** Recent Maven versions name the unresolved dependency on the following lines. */
const MULTILINE_DEPENDENCY_ERROR =
  /(dependencies for project \S+)\n\[ERROR\] (?!->)(\S.*)(?:\n\[ERROR\] \t(.*))?/;

/**
 * Extracts the first relevant error from a build log, skipping the leading warnings and the trailing help
 * text.
 */
export function extractBuildFailure({ log }: ToolResult): BuildToolFailure {
  const logWithoutWarnings = log
    .replace(/^(?:\[WARN(?:ING)?\]|w:).*$/gim, '')
    .replace(MULTILINE_DEPENDENCY_ERROR, '$1: $2 $3');
  const matchedError = [COMPILER_ERROR, GRADLE_ERROR, MAVEN_ERROR]
    .map((pattern) => pattern.exec(logWithoutWarnings)?.[1])
    .find(Boolean);
  const error = (matchedError ?? logWithoutWarnings.trim().split('\n').slice(0, 3).join('\n'))
    .replace(/^Failed to execute goal on project \S+: | -> \[Help \d\]$/g, '')
    .replace(/\s*\n\s*(?:> )?/g, ' ');
  return { error: error.length > MAX_ERROR_LENGTH ? `${error.slice(0, MAX_ERROR_LENGTH)}…` : error, log };
}
