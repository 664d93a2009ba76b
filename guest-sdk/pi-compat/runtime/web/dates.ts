// `Intl.DateTimeFormat` and the `toLocale…String` methods of dates, in English.

import { messageOf, request } from "../host.js";

type Options = Intl.DateTimeFormatOptions;
type Part = { type: string; value: string };
type Piece = Part | string;

/** Which fields to show when the options name none. */
export type Fields = "date" | "time" | "both";

const MONTHS = "January February March April May June July August September October November December".split(" ");
const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DATE: Options = { year: "numeric", month: "numeric", day: "numeric" };
const TIME: Options = { hour: "numeric", minute: "2-digit", second: "2-digit" };

const DATE_STYLES: Record<string, Options> = {
  full: { ...DATE, month: "long", weekday: "long" },
  long: { ...DATE, month: "long" },
  medium: { ...DATE, month: "short" },
  short: { ...DATE, year: "2-digit" },
};

const TIME_STYLES: Record<string, Options> = {
  full: { ...TIME, timeZoneName: "long" },
  long: { ...TIME, timeZoneName: "short" },
  medium: TIME,
  short: { ...TIME, second: undefined },
};

/** Authors name these locales to get an ISO date, the day first, or a 24-hour clock. */
const isIso = (locale: string): boolean => /^(sv|en-CA)/.test(locale);
const isBritish = (locale: string): boolean => locale === "en-GB";
const has24Hours = (locale: string): boolean => isBritish(locale) || locale.startsWith("sv");

function withDefaults(given: Options, fields: Fields, alone: Fields = fields): Options {
  const options = { ...given, ...DATE_STYLES[given.dateStyle ?? ""], ...TIME_STYLES[given.timeStyle ?? ""] };
  const hasDate = fields !== "time" && (options.weekday ?? options.year ?? options.month ?? options.day);
  const hasTime = fields !== "date" && (options.hour ?? options.minute ?? options.second);
  return hasDate || hasTime ? options : { ...options, ...(alone !== "time" && DATE), ...(alone !== "date" && TIME) };
}

function digits(type: string, value: number, style: string | undefined, padded = false): Part[] {
  if (!style) return [];
  const text = String(value);
  return [{ type, value: padded || style === "2-digit" ? text.padStart(2, "0").slice(-2) : text }];
}

function word(type: string, name: string, style: string | undefined): Part[] {
  return style ? [{ type, value: name.slice(0, { short: 3, narrow: 1 }[style]) }] : [];
}

/** The groups that are not empty, with `separator` between them. */
function joined(separator: string, ...groups: Piece[][]): Piece[] {
  return groups.filter((group) => group.length > 0).flatMap((group, index) => (index ? [separator, ...group] : group));
}

function datePieces(date: Date, locale: string, options: Options): Piece[] {
  const isNumeric = options.month === "numeric" || options.month === "2-digit";
  const padded = isNumeric && (isIso(locale) || isBritish(locale));
  const weekday = word("weekday", WEEKDAYS[date.getUTCDay()], options.weekday);
  const year = digits("year", date.getUTCFullYear(), options.year);
  const day = digits("day", date.getUTCDate(), options.day, padded);
  if (isNumeric) {
    const month = digits("month", date.getUTCMonth() + 1, options.month, padded);
    const [first, second] = isBritish(locale) ? [day, month] : [month, day];
    return joined(", ", weekday, isIso(locale) ? joined("-", year, month, day) : joined("/", first, second, year));
  }
  const month = word("month", MONTHS[date.getUTCMonth()], options.month);
  if (isBritish(locale)) return joined(", ", weekday, joined(" ", day, month, year));
  return joined(", ", weekday, joined(options.day ? ", " : " ", joined(" ", month, day), year));
}

/** American English has letters only for its own zones, and a long name here only for UTC. */
function zoneName({ timeZone: zone, timeZoneName: style = "short" }: Options, at: number, offset: number): string {
  const { name, abbreviation } = request("time.zone", { zone, at });
  if (!style.endsWith("Offset") && abbreviation === "UTC")
    return style === "long" ? "Coordinated Universal Time" : "UTC";
  if (style === "short" && /^(America|US|Pacific\/Honolulu)/.test(name) && /^(E|C|M|P|AK|H|A)[SD]T$/.test(abbreviation))
    return abbreviation;
  const [hours, minutes] = [Math.floor(Math.abs(offset) / 3600), Math.floor(Math.abs(offset) / 60) % 60].map(String);
  const clock = style.startsWith("long")
    ? `${hours.padStart(2, "0")}:${minutes.padStart(2, "0")}`
    : `${hours}${minutes === "0" ? "" : `:${minutes}`}`;
  return offset === 0 ? "GMT" : `GMT${offset < 0 ? "-" : "+"}${clock}`;
}

function offsetIn(zone: string | undefined, at: number): number {
  try {
    return zone ? request("time.offset", { zone, at }) : -60 * new Date(at * 1000).getTimezoneOffset();
  } catch (error) {
    throw new RangeError(messageOf(error));
  }
}

function timePieces(date: Date, locale: string, options: Options, zone: string): Piece[] {
  const { hour, minute, second, hourCycle, timeZoneName, fractionalSecondDigits } = options;
  const hour12 = options.hour12 ?? (hourCycle ? hourCycle < "h23" : !has24Hours(locale));
  const hours = date.getUTCHours();
  const clock = joined(
    ":",
    digits("hour", hour12 ? hours % 12 || 12 : hours, hour, !hour12),
    digits("minute", date.getUTCMinutes(), minute, Boolean(hour ?? second)),
    digits("second", date.getUTCSeconds(), second, Boolean(minute)),
  );
  const fraction = String(date.getUTCMilliseconds()).padStart(3, "0").slice(0, fractionalSecondDigits);
  return joined(
    " ",
    joined(".", clock, fractionalSecondDigits ? [{ type: "fractionalSecond", value: fraction }] : []),
    hour && hour12 ? [{ type: "dayPeriod", value: hours < 12 ? "AM" : "PM" }] : [],
    timeZoneName ? [{ type: "timeZoneName", value: zone }] : [],
  );
}

function toParts(moment: Date, locales: unknown, options: Options): Part[] {
  if (Number.isNaN(moment.getTime())) throw new RangeError("Invalid time value");
  const at = Math.floor(moment.getTime() / 1000);
  const offset = offsetIn(options.timeZone, at);
  // Its fields in UTC are the moment's in the zone.
  const date = new Date(moment.getTime() + offset * 1000);
  const zone = options.timeZoneName ? zoneName(options, at, offset) : "";
  const locale = String([locales].flat()[0]);
  const separator = options.month === "long" ? " at " : locale.startsWith("sv") ? " " : ", ";
  return joined(separator, datePieces(date, locale, options), timePieces(date, locale, options, zone)).map((piece) =>
    typeof piece === "string" ? { type: "literal", value: piece } : piece,
  );
}

const toText = (parts: Part[]): string => parts.map(({ value }) => value).join("");

export function formatDate(date: Date, fields: Fields, locales?: unknown, options: Options = {}): string {
  return Number.isNaN(date.getTime()) ? "Invalid Date" : toText(toParts(date, locales, withDefaults(options, fields)));
}

export function dateTimeFormat(locales?: unknown, given: Options = {}): object {
  const options = withDefaults(given, "both", "date");
  // Packages check a zone's name by whether this throws.
  if (options.timeZone) offsetIn(options.timeZone, 0);
  const formatToParts = (date: Date | number = Date.now()): Part[] => toParts(new Date(date), locales, options);
  return {
    formatToParts,
    format: (date?: Date | number): string => toText(formatToParts(date)),
    resolvedOptions: () => ({
      ...options,
      locale: "en-US",
      timeZone: request("time.zone", { zone: options.timeZone, at: 0 }).name,
    }),
  };
}
