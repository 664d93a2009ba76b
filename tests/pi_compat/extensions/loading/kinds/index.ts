import compiled from "compiled";
import { late, side } from "dual";
import plain, { named } from "plain";
import anonymous, { renamed, star } from "./barrel.mjs";
import * as cycle from "./cycle";
import data from "./data.json" with { type: "json" };
import { offer } from "./offer.ts";
import { Colour, type Gone, Point } from "./types.js";

const required = require("dual").side;
const three: Gone = 3;

export default offer(async () => [
  [Colour.Blue, new Point(three).x, cycle.bump(), cycle.count, data],
  [plain(), { named }, compiled, side, required, late],
  [anonymous(), star, renamed, (await import("./data.json")).default],
]);
