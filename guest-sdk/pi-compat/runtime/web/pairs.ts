/** The ordered names and values that `URLSearchParams`, `Headers` and `FormData` all are. */
export class Pairs<Value> {
  #list: [string, Value][] = [];

  /** How a name is stored. */
  protected toName(name: string): string {
    return String(name);
  }

  /** How a value is stored. */
  protected toValue(value: unknown, _detail?: string): Value {
    return String(value) as Value;
  }

  protected get list(): [string, Value][] {
    return this.#list;
  }

  protected set list(list: [string, Value][]) {
    this.#list = list;
  }

  /** Appends what a constructor was given: pairs, or an object. */
  protected fill(source: object): void {
    for (const [name, value] of Symbol.iterator in source
      ? [...(source as Iterable<[string, unknown]>)]
      : Object.entries(source)) {
      this.append(name, value);
    }
  }

  append(name: string, value: unknown, detail?: string): void {
    this.list = [...this.list, [this.toName(name), this.toValue(value, detail)]];
  }

  set(name: string, value: unknown, detail?: string): void {
    const key = this.toName(name);
    const first = this.list.findIndex(([other]) => other === key);
    const rest = this.list.filter(([other]) => other !== key);
    this.list = rest.toSpliced(first < 0 ? rest.length : first, 0, [key, this.toValue(value, detail)]);
  }

  delete(name: string): void {
    this.list = this.list.filter(([other]) => other !== this.toName(name));
  }

  getAll(name: string): Value[] {
    return this.list.filter(([other]) => other === this.toName(name)).map(([, value]) => value);
  }

  get(name: string): Value | null {
    return this.getAll(name)[0] ?? null;
  }

  has(name: string): boolean {
    return this.getAll(name).length > 0;
  }

  entries(): ArrayIterator<[string, Value]> {
    return this.list.map(([name, value]): [string, Value] => [name, value]).values();
  }

  keys(): Iterator<string> {
    return this.entries().map(([name]) => name);
  }

  values(): Iterator<Value> {
    return this.entries().map(([, value]) => value);
  }

  forEach(visit: (value: Value, name: string, all: this) => void, receiver?: unknown): void {
    for (const [name, value] of this) visit.call(receiver, value, name, this);
  }

  [Symbol.iterator](): Iterator<[string, Value]> {
    return this.entries();
  }
}
