#!/usr/bin/env node
export * from "./leaf.mjs";
export { star as renamed } from "./leaf.mjs";
export default function () { return "anonymous"; }
