// The parts of `Intl` that put words together, in English.

const LISTS: Record<string, string> = { conjunction: "and", disjunction: "or" };
const ORDINALS = ["other", "one", "two", "few"];
const NEAR: Record<string, string[]> = { day: ["yesterday", "today", "tomorrow"], second: ["", "now", ""] };

export class ListFormat {
  constructor(
    _locale?: unknown,
    readonly options: Intl.ListFormatOptions = {},
  ) {}

  format(list: Iterable<string>): string {
    const [items, word] = [[...list], LISTS[this.options.type ?? "conjunction"]];
    if (!word || items.length < 2) return items.join(", ");
    return `${items.slice(0, -1).join(", ")}${items.length > 2 ? "," : ""} ${word} ${items.at(-1)}`;
  }
}

export class PluralRules {
  constructor(
    _locale?: unknown,
    readonly options: Intl.PluralRulesOptions = {},
  ) {}

  select(count: number): string {
    if (this.options.type !== "ordinal") return Math.abs(count) === 1 ? "one" : "other";
    return (Math.floor(count / 10) % 10 !== 1 && ORDINALS[count % 10]) || "other";
  }
}

export class RelativeTimeFormat {
  constructor(
    _locale?: unknown,
    readonly options: Intl.RelativeTimeFormatOptions = {},
  ) {}

  format(count: number, given: string): string {
    const unit = given.replace(/s$/, "");
    const near =
      NEAR[unit] ??
      (/^(hour|minute)$/.test(unit) ? ["", `this ${unit}`] : ["last", "this", "next"].map((word) => `${word} ${unit}`));
    if (this.options.numeric === "auto" && near[count + 1]) return near[count + 1];
    const amount = `${Math.abs(count).toLocaleString()} ${unit}${Math.abs(count) === 1 ? "" : "s"}`;
    return count < 0 || Object.is(count, -0) ? `${amount} ago` : `in ${amount}`;
  }
}
