type RequiredKeys<S> = S extends { required: readonly (infer Key)[] } ? Key : never;

type FromProperties<P, Required> = {
  [Key in keyof P as Key extends Required ? Key : never]: FromSchema<P[Key]>;
} & {
  [Key in keyof P as Key extends Required ? never : Key]?: FromSchema<P[Key]>;
};

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

/** The type of the values that a JSON Schema literal accepts. */
export type FromSchema<S> = S extends { enum: readonly (infer Choice)[] }
  ? Choice
  : S extends { properties: infer P }
    ? FromProperties<P, RequiredKeys<S>>
    : S extends { items: infer Item }
      ? FromSchema<Item>[]
      : S extends { type: infer Kind extends keyof Scalars }
        ? Scalars[Kind]
        : unknown;
