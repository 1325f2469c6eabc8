// Computes the scope of a finding: the affected files and records, and their locations.
import { type FileLocation, type Finding, MAX_LOCATIONS } from '../../common/data/findings';

/**
 * A file that a finding affects. If `count` is undefined, the finding applies to the entire file rather than
 * to individual records.
 */
export interface AffectedFile {
  path: string;
  count?: number;
  locations: FileLocation[];
}

type AffectedScope = Pick<Finding, 'path' | 'offset' | 'places' | 'touched'>;

/**
 * Returns the scope fields of a finding. `files` must be in input order, and the first file provides the
 * finding's `path` and `offset`.
 */
export function createAffectedScope(files: AffectedFile[], isComplete: boolean): AffectedScope {
  const locations = files.flatMap(({ count, locations: fileLocations }) =>
    fileLocations.map((location, index) => (index === 0 ? { ...location, count } : location)),
  );
  const recordCount = files[0].count && files.reduce((sum, { count = 0 }) => sum + count, 0);
  const [{ path, offset }] = locations;
  return {
    path,
    offset,
    places: locations,
    touched: { files: files.length, ...(recordCount && { records: recordCount }), complete: isComplete },
  };
}

/** Groups `locations` by file, and sorts each file's locations by offset. */
export function groupByFile(locations: FileLocation[]): AffectedFile[] {
  return Array.from(
    Map.groupBy(locations, ({ path }) => path),
    ([path, fileLocations]) => ({
      path,
      count: fileLocations[0].count && fileLocations.reduce((sum, { count = 0 }) => sum + count, 0),
      locations: fileLocations
        .map(({ offset }) => ({ path, offset }))
        .sort((a, b) => (a.offset ?? 0) - (b.offset ?? 0)),
    }),
  );
}

/**
 * Limits a finding's locations for a protocol message. Retains the first `MAX_LOCATIONS` locations, and then
 * only the first location of each further file.
 */
export function limitLocations(finding: Finding): Finding {
  const locations = finding.places?.filter(
    ({ path }, index, allLocations) => index < MAX_LOCATIONS || path !== allLocations[index - 1].path,
  );
  return locations ? { ...finding, places: locations.slice(0, 2 * MAX_LOCATIONS) } : finding;
}

/**
 * Returns the scope fields of a finding that applies to entire files, with the first location in each file.
 * `isComplete` is true if no other file is affected.
 */
export function createFileScope(locations: readonly FileLocation[], isComplete = true): AffectedScope {
  const files = groupByFile(locations.map(({ path, offset }) => ({ path, offset })));
  return createAffectedScope(
    files.map((file) => ({ path: file.path, locations: file.locations.slice(0, 1) })),
    isComplete,
  );
}
