import { count } from ".";
export const step = () => count + 2;
