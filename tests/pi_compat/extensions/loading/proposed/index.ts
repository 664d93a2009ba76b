import { readFileSync } from "node:fs";
import "./git.ts";
import { offer } from "./offer.ts";

export default offer(() => readFileSync("a.txt", "utf8"));
