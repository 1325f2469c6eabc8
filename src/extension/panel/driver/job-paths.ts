// The input locations of a submitted job, which the editor watches and links to.
import type { Job } from '../../../common/data/job';
import { expandBraces, GlobPattern } from '../../../engine/fs/glob';
import { getPathRoot, getScheme } from '../../../engine/fs/path';
import { getAllInputPaths } from '../../../runtimes/jvm/driver/submitted-job';

interface LocalGlobPattern {
  root: string;
  components: GlobPattern[];
}

/** Returns an empty array for an invalid `pattern`. Planning reports the error. */
function parseLocalPattern(pattern: string): LocalGlobPattern[] {
  try {
    return expandBraces(pattern).map((expandedPattern) => {
      const root = getPathRoot(expandedPattern);
      const names = expandedPattern.slice(root.length).split('/').filter(Boolean);
      return { root: root.replace(/\/?$/, '/'), components: names.map((name) => new GlobPattern(name)) };
    });
  } catch {
    return [];
  }
}

export class InputPathMatcher {
  readonly paths: string[];
  readonly remotePatterns: string[];
  private readonly localPatterns: LocalGlobPattern[];

  constructor(job: Job) {
    const inputPatterns = getAllInputPaths(job);
    this.paths = job.paths;
    this.remotePatterns = inputPatterns.filter((pattern) => getScheme(pattern));
    this.localPatterns = inputPatterns.filter((pattern) => !getScheme(pattern)).flatMap(parseLocalPattern);
  }

  /** The prefix of each local pattern before its first wildcard component. */
  get roots(): string[] {
    const roots = this.localPatterns.map(({ root, components }) => {
      const wildcardIndex = components.findIndex(({ literal }) => literal === undefined);
      const literalComponents = wildcardIndex < 0 ? components : components.slice(0, wildcardIndex);
      return root + literalComponents.map(({ literal }) => literal).join('/');
    });
    return [...new Set(roots)];
  }

  /**
   * Returns whether a pattern matches `file` or one of its ancestors, or could match a descendant of `file`.
   */
  canMatch(file: string): boolean {
    const names = file.slice(getPathRoot(file).length).split('/').filter(Boolean);
    return this.localPatterns.some(({ components }) =>
      components.slice(0, names.length).every((component, index) => component.matches(names[index])),
    );
  }
}
