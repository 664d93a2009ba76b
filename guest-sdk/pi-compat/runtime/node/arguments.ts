// `util.parseArgs` and `util.parseEnv`.

type Option = { type: "string" | "boolean"; short?: string; multiple?: boolean; default?: unknown };
type Config = { args?: string[]; options?: Record<string, Option>; strict?: boolean; allowPositionals?: boolean };

function refuse(code: string, message: string): never {
  throw Object.assign(new TypeError(message), { code: `ERR_PARSE_ARGS_${code}` });
}

export function parseArgs({ args = [], options = {}, strict = true, allowPositionals = !strict }: Config = {}): object {
  const [values, positionals, rest] = [Object.create(null), [] as string[], [...args]];
  const take = (name: string, written: string, inline?: string): void => {
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    if (!option && strict) refuse("UNKNOWN_OPTION", `Unknown option '${written}'`);
    const value = inline ?? (option?.type === "string" ? rest.shift() : undefined) ?? true;
    if (strict && typeof value !== option?.type)
      refuse("INVALID_OPTION_VALUE", `Option '${written}' has the wrong kind of argument`);
    values[name] = option?.multiple ? [...(values[name] ?? []), value] : value;
  };
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const long = /^--([^=]+)(?:=(.*))?$/s.exec(word);
    if (word === "--") positionals.push(...rest.splice(0));
    else if (long) take(long[1], `--${long[1]}`, long[2]);
    else if (/^-./.test(word)) {
      const name = Object.keys(options).find((key) => options[key].short === word[1]) ?? word[1];
      const isText = options[name]?.type === "string";
      if (!isText && word.length > 2) rest.unshift(`-${word.slice(2)}`);
      take(name, word.slice(0, 2), (isText && word.slice(2)) || undefined);
    } else positionals.push(word);
  }
  if (positionals.length > 0 && !allowPositionals)
    refuse("UNEXPECTED_POSITIONAL", `Unexpected argument '${positionals[0]}'`);
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return { values, positionals };
}

export function parseEnv(text: string): Record<string, string> {
  const lines = text.matchAll(
    /^[ \t]*(?:export )?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\r\n]*))/gm,
  );
  return Object.fromEntries(
    lines.map(([, name, double, single, back, bare]) => [
      name,
      double?.replaceAll("\\n", "\n") ?? single ?? back ?? bare.trim(),
    ]),
  );
}
