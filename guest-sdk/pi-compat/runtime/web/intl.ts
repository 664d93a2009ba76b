// As much of `Intl` as packages use: text segments by Unicode's rules, and American English.

import { native } from "#boot";
import { lackingError, lackingFunction } from "../lacking.js";
import { dateTimeFormat } from "./dates.js";
import { ListFormat, PluralRules, RelativeTimeFormat } from "./words.js";

const LOCALE = "en-US";

type Segment = { segment: string; index: number; input: string; isWordLike?: boolean };

class Segmenter {
  readonly #granularity: string;

  constructor(_locale?: unknown, options?: { granularity?: string }) {
    this.#granularity = options?.granularity ?? "grapheme";
  }

  segment(input: string): Iterable<Segment> & { containing(position?: number): Segment | undefined } {
    let end = 0;
    // Replacing a lone surrogate keeps every length, so the pieces still index `input`.
    const segments = native.segment(input.toWellFormed(), this.#granularity).map(({ length }): Segment => {
      const index = end;
      end += length;
      const segment = input.slice(index, end);
      return this.#granularity === "word"
        ? { segment, index, input, isWordLike: /[\p{L}\p{N}]/u.test(segment) }
        : { segment, index, input };
    });
    return {
      [Symbol.iterator]: () => segments.values(),
      containing: (position = 0) =>
        segments.find(({ index, segment }) => position >= index && position < index + segment.length),
    };
  }
}

const COMPACT = ["", "K", "M", "B", "T"];

function NumberFormat(_locale?: unknown, options: Intl.NumberFormatOptions = {}): object {
  const { style = "decimal", currency, notation } = options;
  if (style === "unit") throw lackingError("Formatting units");
  const format = (given: number): string => {
    let value = Math.abs(Number(given)) * (style === "percent" ? 100 : 1);
    if (!Number.isFinite(value)) return String(given);
    const scale =
      notation === "compact" ? Math.max(0, Math.min(COMPACT.length - 1, Math.floor(Math.log10(value) / 3))) : 0;
    value /= 1000 ** scale;
    const usual = notation === "compact" ? Number(value < 10) : { decimal: 3, percent: 0, currency: 2 }[style];
    const least =
      options.minimumFractionDigits ?? (style === "currency" ? Math.min(2, options.maximumFractionDigits ?? 2) : 0);
    const [whole, fraction = ""] = value.toFixed(options.maximumFractionDigits ?? Math.max(least, usual)).split(".");
    const digits = fraction.replace(/0+$/, "").padEnd(least, "0");
    const grouped = options.useGrouping === false ? whole : whole.replace(/\B(?=(\d{3})+$)/g, ",");
    const prefix = style !== "currency" ? "" : currency === "USD" ? "$" : `${currency}\u00a0`;
    return `${given < 0 ? "-" : ""}${prefix}${grouped}${digits && "."}${digits}${COMPACT[scale]}${style === "percent" ? "%" : ""}`;
  };
  return { format, resolvedOptions: () => ({ locale: LOCALE, ...options }) };
}

function Collator(_locale?: unknown, { numeric, sensitivity = "variant" }: Intl.CollatorOptions = {}): object {
  const order = (left: string, right: string): number => Number(left > right) - Number(left < right);
  const key = (text: string): string => {
    const plain = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
    return numeric ? plain.replace(/\d+/g, (digits) => digits.padStart(32, "0")) : plain;
  };
  const compare = (left: string, right: string): number =>
    order(key(left), key(right)) ||
    (sensitivity === "base" ? 0 : order(left.toLowerCase(), right.toLowerCase())) ||
    (sensitivity === "variant" || sensitivity === "case" ? order(right, left) : 0);
  return { compare };
}

/** A function, as it is called both with `new` and without. */
function DateTimeFormat(locales?: unknown, options?: Intl.DateTimeFormatOptions): object {
  return dateTimeFormat(locales, options);
}

const LACKING = ["DisplayNames", "Locale"];

const intl = {
  ...Object.fromEntries(LACKING.map((name) => [name, lackingFunction(`Intl.${name}`)])),
  Segmenter,
  NumberFormat,
  Collator,
  DateTimeFormat,
  ListFormat,
  PluralRules,
  RelativeTimeFormat,
};

export { intl as Intl };
