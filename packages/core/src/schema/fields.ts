import * as z from "zod";
import { suggestion } from "../suggest.js";

/** An object that may leave out any field, but misspell none. */
export function fields<Shape extends z.ZodRawShape>(shape: Shape) {
  const names = Object.keys(shape);
  return z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys"
          ? `there is no field "${issue.keys[0]}".${suggestion(issue.keys[0], names) || ` The fields are ${names.join(", ")}.`}`
          : undefined,
    })
    .partial();
}
