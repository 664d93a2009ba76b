import { step } from "./step.ts";
export let count = 0;
export function bump() { count += step(); return count; }
