import { Pairs } from "./pairs.js";

export class Headers extends Pairs<string> {
  constructor(source?: object | null) {
    super();
    if (source) this.fill(source);
  }

  protected override toName(name: string): string {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw new TypeError(`"${name}" is not a header name`);
    return name.toLowerCase();
  }

  protected override toValue(value: unknown): string {
    const text = String(value).trim();
    if (/[\r\n\0]/.test(text)) throw new TypeError("A header's value cannot span lines");
    return text;
  }

  override get(name: string): string | null {
    return this.has(name) ? this.getAll(name).join(", ") : null;
  }

  getSetCookie(): string[] {
    return this.getAll("set-cookie");
  }

  override entries(): ArrayIterator<[string, string]> {
    const names = [...new Set(this.list.map(([name]) => name))].sort();
    return names.map((name): [string, string] => [name, this.getAll(name).join(", ")]).values();
  }
}
