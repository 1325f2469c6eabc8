// Writes dates and times in ISO 8601, with years formatted as in java.time.
import { JsonOutputBuffer } from './output';

export const SECONDS_PER_DAY = 86_400;
const QUOTE = 0x22;
const DASH = 0x2d;
const COLON = 0x3a;
/** 1582-10-15, the first day of the Gregorian calendar, in days since 1970-01-01. */
const GREGORIAN_CUTOVER_DAY = -141_427;
/** The number of days from 0000-03-01 to 1970-01-01, in the Gregorian and Julian calendars. */
const GREGORIAN_EPOCH_DAYS = 719_468;
const JULIAN_EPOCH_DAYS = 719_470;
const DAYS_IN_400_YEARS = 146_097;
const DAYS_IN_4_YEARS = 1461;

/**
 * If `isHybridCalendar` is true, dates before the Gregorian cutover use the Julian calendar, as in
 * java.sql.Date.
 */
function writeCalendarDate(out: JsonOutputBuffer, days: number, isHybridCalendar: boolean): void {
  // In this calculation, years start in March, so that the leap day is the last day of a year.
  let year = 0;
  let day = days + JULIAN_EPOCH_DAYS;
  if (!isHybridCalendar || days >= GREGORIAN_CUTOVER_DAY) {
    const centuries = Math.floor((4 * (days + GREGORIAN_EPOCH_DAYS) + 3) / DAYS_IN_400_YEARS);
    year = 100 * centuries;
    day = days + GREGORIAN_EPOCH_DAYS - Math.floor((DAYS_IN_400_YEARS * centuries) / 4);
  }
  const years = Math.floor((4 * day + 3) / DAYS_IN_4_YEARS);
  day -= Math.floor((DAYS_IN_4_YEARS * years) / 4);
  const month = ((5 * day + 2) / 153) | 0;
  year += years + (month >= 10 ? 1 : 0);
  if (year >= 0 && year <= 9999) out.writeDigits(year, 4);
  else out.writeAscii((year < 0 ? '-' : '+') + String(Math.abs(year)).padStart(4, '0'));
  out.writeByteAndTwoDigits(DASH, month < 10 ? month + 3 : month - 9);
  out.writeByteAndTwoDigits(DASH, day - (((153 * month + 2) / 5) | 0) + 1);
}

/** The text of the most recently written date, cached because rows are often sorted by time. */
const cachedDate = { days: NaN, isHybridCalendar: false, text: new JsonOutputBuffer() };

/** Writes an opening quote and the date. */
function writeDatePrefix(out: JsonOutputBuffer, days: number, isHybridCalendar: boolean): void {
  const { text } = cachedDate;
  if (days !== cachedDate.days || isHybridCalendar !== cachedDate.isHybridCalendar) {
    cachedDate.days = days;
    cachedDate.isHybridCalendar = isHybridCalendar;
    text.length = 0;
    text.writeByte(QUOTE);
    writeCalendarDate(text, days, isHybridCalendar);
  }
  out.copyRange(text, 0, text.length);
}

/**
 * Writes `:mm:ss`, and the fraction if `nanos` is not 0. `secondOfHour` is the number of seconds since the
 * start of the hour.
 */
function writeMinutesAndSeconds(out: JsonOutputBuffer, secondOfHour: number, nanos: number): void {
  const minutes = (secondOfHour / 60) | 0;
  out.writeByteAndTwoDigits(COLON, minutes);
  out.writeByteAndTwoDigits(COLON, secondOfHour - 60 * minutes);
  if (nanos !== 0) out.writeFraction(nanos);
}

export function writeDate(out: JsonOutputBuffer, days: number, isHybridCalendar = false): void {
  writeDatePrefix(out, days, isHybridCalendar);
  out.writeByte(QUOTE);
}

/** Writes a time of day. Some writers store durations as times, so the hours may exceed 23 or be negative. */
export function writeTime(out: JsonOutputBuffer, ticks: number, ticksPerSecond: number): void {
  const magnitude = Math.abs(ticks);
  out.writeByte(QUOTE);
  if (ticks < 0) out.writeByte(DASH);
  const seconds = Math.floor(magnitude / ticksPerSecond);
  if (seconds < 36_000) out.writeByte(0x30);
  out.writeInteger(Math.floor(seconds / 3600));
  writeMinutesAndSeconds(out, seconds % 3600, (magnitude % ticksPerSecond) * (1e9 / ticksPerSecond));
  out.writeByte(QUOTE);
}

/**
 * Writes a timestamp. `seconds` is relative to the start of the day `days`, and may be negative or exceed one
 * day.
 */
export function writeTimestamp(
  out: JsonOutputBuffer,
  days: number,
  seconds: number,
  nanos: number,
  isInstant: boolean,
  isHybridCalendar = false,
): void {
  const extraDays = Math.floor(seconds / SECONDS_PER_DAY);
  writeDatePrefix(out, days + extraDays, isHybridCalendar);
  const secondOfDay = (seconds - extraDays * SECONDS_PER_DAY) | 0;
  const hours = (secondOfDay / 3600) | 0;
  out.writeByteAndTwoDigits(0x54, hours);
  writeMinutesAndSeconds(out, secondOfDay - 3600 * hours, nanos | 0);
  if (isInstant) out.writeByte(0x5a);
  out.writeByte(QUOTE);
}
