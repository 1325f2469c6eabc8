import type { HadoopCounter } from '../../common/mapreduce/map-task';

/** Sums two lists of counters by group and name. The counters of a group stay adjacent. */
export function addCounters(a: HadoopCounter[], b: HadoopCounter[]): HadoopCounter[] {
  const countersByGroup = Map.groupBy([...a, ...b], ({ group }) => group);
  return [...countersByGroup].flatMap(([group, groupCounters]) =>
    Array.from(
      Map.groupBy(groupCounters, ({ name }) => name),
      ([name, matchingCounters]) => ({
        group,
        name,
        value: String(matchingCounters.reduce((sum, { value }) => sum + BigInt(value), 0n)),
      }),
    ),
  );
}
