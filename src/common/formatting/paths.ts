export function getBaseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Returns the deepest directory that contains all `paths`, with a trailing slash. */
export function findCommonDirectory(paths: string[]): string {
  let directory = paths[0]?.slice(0, paths[0].lastIndexOf('/') + 1) ?? '';
  for (const path of paths) while (!path.startsWith(directory)) directory = directory.replace(/[^/]*\/$/, '');
  return directory;
}

/**
 * Returns `path` relative to `directory`, which must end in a slash. A path outside `directory` is returned
 * unchanged.
 */
export const toRelativePath = (path: string, directory = ''): string =>
  path.startsWith(directory) ? path.slice(directory.length) : path;

/** Returns `path` relative to the common directory of the plan's input files. */
export const getDisplayName = ({ files }: { files: { path: string }[] }, path: string): string =>
  toRelativePath(path, findCommonDirectory([path, files.at(0)?.path ?? path, files.at(-1)?.path ?? path]));

/**
 * Returns a class's name as written in source code, such as `Outer.Inner`, from its qualified name or its
 * file path.
 */
export function getSimpleName(classOrFile: string): string {
  const name = classOrFile.replace(/^.*[\\/]|\.java$/gs, '');
  return name.slice(name.lastIndexOf('.') + 1).replaceAll('$', '.');
}

/** Decodes percent escapes. Returns `uri` unchanged if one of them is malformed. */
export function decodeUri(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}
