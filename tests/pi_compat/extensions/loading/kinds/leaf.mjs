export * from "./barrel.mjs";
export const { star } = { star: "*" };
