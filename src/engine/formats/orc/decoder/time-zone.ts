// An ORC timestamp is stored as an instant, and is read as the wall-clock time in the writer's time zone.

/** Returns a time zone's offset from UTC at `instant`. Both values are in seconds. */
export type ZoneOffsetFunction = (instant: number) => number;

/** The length of a cached interval. No time zone has changed its offset twice within this duration. */
const INTERVAL_SECONDS = 4 * 86_400;
const MAX_CACHED_INTERVALS = 100_000;
const YEAR_SECONDS = 365.2425 * 86_400;
/** Java's TimeZone has no rules before 1900, and uses the current standard offset for earlier instants. */
const YEAR_1900_EPOCH_SECONDS = -2_208_988_800;
const YEAR_2037_EPOCH_SECONDS = 2_114_380_800;
const YEAR_2400_EPOCH_SECONDS = 13_569_465_600;

export const getUtcOffset: ZoneOffsetFunction = () => 0;

function parseOffset(text: string): number | undefined {
  const [, sign, hours, minutes = 0, seconds = 0] = /GMT([+-])(\d\d?):?(\d\d)?(?::(\d\d))?$/.exec(text) ?? [];
  return sign
    ? Number(`${sign}1`) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds))
    : undefined;
}

/** Caches the results of `getOffset` for each interval of `INTERVAL_SECONDS`, because Intl is slow. */
function memoizeOffsets(getOffset: ZoneOffsetFunction): ZoneOffsetFunction {
  const intervals = new Map<
    number,
    { transitionInstant: number; offsetBefore: number; offsetAfter: number }
  >();
  return (instant) => {
    const index = Math.floor(instant / INTERVAL_SECONDS);
    let interval = intervals.get(index);
    if (!interval) {
      let [lowerBound, transitionInstant] = [index * INTERVAL_SECONDS, (index + 1) * INTERVAL_SECONDS];
      const [offsetBefore, offsetAfter] = [getOffset(lowerBound), getOffset(transitionInstant)];
      while (offsetBefore !== offsetAfter && transitionInstant - lowerBound > 1) {
        const middle = Math.floor((lowerBound + transitionInstant) / 2);
        if (getOffset(middle) === offsetBefore) lowerBound = middle;
        else transitionInstant = middle;
      }
      interval = { transitionInstant, offsetBefore, offsetAfter };
      if (intervals.size < MAX_CACHED_INTERVALS) intervals.set(index, interval);
    }
    return instant < interval.transitionInstant ? interval.offsetBefore : interval.offsetAfter;
  };
}

function createZoneOffsetFunction(zoneName: string): ZoneOffsetFunction {
  const fixedOffset = /^(?:|UTC|GMT|Etc\/UTC)$/.test(zoneName)
    ? 0
    : zoneName.startsWith('GMT') && parseOffset(zoneName);
  if (typeof fixedOffset === 'number') return () => fixedOffset;
  let format: Intl.DateTimeFormat;
  try {
    format = new Intl.DateTimeFormat('en', { timeZone: zoneName, timeZoneName: 'longOffset' });
  } catch {
    // Java also treats an unknown time zone as UTC.
    return getUtcOffset;
  }
  const getOffset = memoizeOffsets((instant) => parseOffset(format.format(1000 * instant)) ?? 0);
  const standardOffset = Math.min(
    getOffset(YEAR_2037_EPOCH_SECONDS),
    getOffset(YEAR_2037_EPOCH_SECONDS + YEAR_SECONDS / 2),
  );
  return (instant) => {
    if (instant < YEAR_1900_EPOCH_SECONDS) return standardOffset;
    // The Gregorian calendar repeats every 400 years, so the offsets of the time zone's last rule have the
    // same period.
    return getOffset(
      instant < YEAR_2400_EPOCH_SECONDS
        ? instant
        : YEAR_2400_EPOCH_SECONDS + ((instant - YEAR_2400_EPOCH_SECONDS) % (400 * YEAR_SECONDS)),
    );
  };
}

let cachedZone = { name: '', zone: getUtcOffset };

export function getZoneOffsetFunction(zoneName: string): ZoneOffsetFunction {
  if (cachedZone.name !== zoneName) cachedZone = { name: zoneName, zone: createZoneOffsetFunction(zoneName) };
  return cachedZone.zone;
}
