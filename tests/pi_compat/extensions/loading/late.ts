import { Type } from "typebox";
import { offer } from "./offer.ts";

export default offer(() => Type.Literal(1).const);
