/** Matches the paths of objects whose keys are user data, and so are not listed as fields. */
const DATA_FIELDS = /\.(?:conf|row)$/;

/** Returns the path and the type of each leaf in `value`. */
export function listFields(value: unknown, fieldPath = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((element) => listFields(element, `${fieldPath}[]`));
  if (value === null || typeof value !== 'object' || DATA_FIELDS.test(fieldPath))
    return [`${fieldPath}: ${typeof value}`];
  return Object.entries(value).flatMap(([name, member]) => listFields(member, `${fieldPath}.${name}`));
}
