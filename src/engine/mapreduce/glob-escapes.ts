// Detects input paths that exist literally, but that Hadoop parses as a glob pattern or splits at a comma.
import { t } from '@vscode/l10n';
import { InputError } from '../../common/errors';
import type { FileSystem } from '../fs/file-system';
import { escapeGlob } from '../fs/glob';
import { splitPathList } from '../fs/input-paths';
import { getPathRoot, getScheme } from '../fs/path';
import { globStatus, isHidden } from './listing';

/**
 * The search limits: the maximum number of commas in one file name, and the number of input paths to check.
 */
const MAX_COMMAS = 8;
const MAX_PATHS = 64;

/** An input path that Hadoop does not interpret literally. */
export interface GlobEscapeIssue {
  /** The paths that match if the input path is interpreted literally. */
  literalMatches: string[];
  /** The paths that Hadoop matches. */
  hadoopMatches: string[];
  /** Whether any part of the input path matches nothing, which fails the job. */
  failsJob: boolean;
  cause: string;
  remedy: string;
}

const hasWildcard = (pattern: string): boolean => /[*?[{]/.test(pattern.replace(/\\./gs, ''));

function describeGlobCharacters(name: string): string {
  if (name.includes('[')) return t('the brackets');
  if (name.includes('{')) return t('the braces');
  return name.includes('\\') ? t('the backslash') : t('the "{0}"', name.includes('*') ? '*' : '?');
}

export class GlobEscapeChecker {
  /**
   * If `isThorough` is false, the job is valid as written, so the checker lists no directories and does not
   * check remote paths for commas.
   */
  constructor(
    private readonly getFileSystem: (pattern: string) => FileSystem,
    private readonly isThorough: boolean,
  ) {}

  private findMatches(pattern: string): string[] {
    try {
      return globStatus(this.getFileSystem(pattern), pattern)
        .matches.map((match) => match.getPath())
        .filter((path) => !isHidden(path))
        .map(String);
    } catch (error) {
      // The pattern is invalid, or its directory is not accessible.
      if (error instanceof InputError && error.details.kind !== 'transient') return [];
      throw error;
    }
  }

  /**
   * Escapes each component of `pattern` that exists as a literal name. Returns `escapedPattern`, and the
   * escaped components as `names`.
   */
  private escapeNames(pattern: string): { escapedPattern: string; names: string[] } {
    let escapedPattern = getPathRoot(pattern).replace(/\/$/, '');
    const names: string[] = [];
    let canQuery = true;
    for (const component of pattern.slice(getPathRoot(pattern).length).split('/')) {
      const literalPattern = `${escapedPattern}/${escapeGlob(component)}`;
      const isLiteralName =
        canQuery && /[\\*?[{]/.test(component) && this.findMatches(literalPattern).length > 0;
      if (isLiteralName) names.push(component);
      else if (hasWildcard(component)) canQuery = this.isThorough;
      escapedPattern = isLiteralName ? literalPattern : `${escapedPattern}/${component}`;
    }
    return { escapedPattern, names };
  }

  /**
   * Returns a remedy with a pattern that is valid in a comma-separated path list. On Windows, a backslash is
   * a directory separator and cannot escape a character.
   */
  private getHint(escapedPattern: string, literalMatches: string[]): string {
    const segments = splitPathList(escapedPattern);
    const isWindows = getPathRoot(escapedPattern) !== '/' && !getScheme(escapedPattern);
    const wildcardPattern = segments.join('?');
    const suggestedPattern =
      this.findMatches(wildcardPattern).length === literalMatches.length
        ? wildcardPattern
        : segments.join('{\\,}');
    return t(
      "Rename the file or directory, or write the path as '{0}', including the quotes in a shell.",
      isWindows ? wildcardPattern.replace(/\\./gs, '?') : suggestedPattern,
    );
  }

  private checkPattern(pattern: string): GlobEscapeIssue | undefined {
    const { escapedPattern, names } = this.escapeNames(pattern);
    if (names.length === 0) return undefined;
    const [literalMatches, hadoopMatches] = [this.findMatches(escapedPattern), this.findMatches(pattern)];
    if (literalMatches.length === 0 || literalMatches.join('\0') === hadoopMatches.join('\0'))
      return undefined;
    const cause = t(
      '{0} exists, but Hadoop interprets {1} in the name as glob syntax.',
      names[0],
      describeGlobCharacters(names[0]),
    );
    return {
      literalMatches,
      hadoopMatches,
      failsJob: hadoopMatches.length === 0,
      cause,
      remedy: this.getHint(escapedPattern, literalMatches),
    };
  }

  /**
   * Checks whether consecutive patterns are one path that contains commas. Each segment after a comma was
   * qualified with an unknown working directory, so every directory prefix is tried.
   */
  private checkCommasInPath([first, ...rest]: string[]): GlobEscapeIssue | undefined {
    const second = rest[0];
    if (getScheme(second) || (!this.isThorough && getScheme(first))) return undefined;
    for (let slash = second.indexOf('/'); slash >= 0; slash = second.indexOf('/', slash + 1)) {
      const directory = second.slice(0, slash + 1);
      let joinedPath = first;
      for (const [index, segment] of rest.entries()) {
        if (!segment.startsWith(directory)) break;
        joinedPath += `,${segment.slice(directory.length)}`;
        const { escapedPattern } = this.escapeNames(joinedPath);
        if (!this.isThorough && hasWildcard(escapedPattern)) break;
        const literalMatches = this.findMatches(escapedPattern);
        if (literalMatches.length === 0) continue;
        const hadoopMatches = [first, ...rest.slice(0, index + 1)].map((segment) =>
          this.findMatches(segment),
        );
        const name = literalMatches[0].split('/').findLast((component) => component.includes(','))!;
        return {
          literalMatches,
          hadoopMatches: hadoopMatches.flat(),
          failsJob: hadoopMatches.some((paths) => paths.length === 0),
          cause: t('{0} exists, but Hadoop splits the input path list at each comma.', name),
          remedy: this.getHint(escapedPattern, literalMatches),
        };
      }
    }
    return undefined;
  }

  /** Yields the issues in `patterns`, the job's qualified input paths. */
  *findIssues(patterns: readonly string[]): Generator<GlobEscapeIssue, void, void> {
    for (const [index, pattern] of patterns.slice(0, MAX_PATHS).entries()) {
      const segments = patterns.slice(index, index + 1 + MAX_COMMAS);
      const mayContainComma = segments.length > 1 && (this.isThorough || patterns.length <= MAX_COMMAS);
      const issue =
        (mayContainComma ? this.checkCommasInPath(segments) : undefined) ?? this.checkPattern(pattern);
      if (issue) yield issue;
    }
  }
}
