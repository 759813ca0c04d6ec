import * as z from "zod";
import { formatCount } from "../format.js";
import type { Dimension } from "../model/placement.js";

const MAX_DIMENSIONS = 12;
const MAX_NODES = 2 ** 21;

function shape(wraps: boolean): z.ZodType<Dimension[], unknown> {
  return z
    .union([z.string(), z.number(), z.array(z.number())])
    .transform((input, context) => {
      const parts = [input].flat().flatMap((part) => String(part).split(/[x×,*]/i));
      const dimensions = parts.map((part) => {
        const [, size, mesh] = /^\s*(\d+)(m?)\s*$/i.exec(part) ?? [];
        return { size: Number(size), wraps: wraps && !mesh };
      });
      const nodes = dimensions.reduce((product, { size }) => product * size, 1);
      if (!(nodes >= 1 && dimensions.length > 0)) context.addIssue(`"${input}" is not a shape such as 4x4x4x4x2.`);
      else if (nodes > MAX_NODES || dimensions.length > MAX_DIMENSIONS) {
        context.addIssue(`the limit is ${formatCount(MAX_NODES)} nodes in ${MAX_DIMENSIONS} dimensions.`);
      }
      return dimensions;
    })
    .meta({ placeholder: "SHAPE" });
}

/** Nodes along each dimension, such as 4x4x4x4x2. A size that ends in "m", as in 4x2m, does not wrap around. */
export function torus(): z.ZodType<Dimension[], unknown> {
  return shape(true);
}

/** As `torus`, but no dimension wraps around. */
export function mesh(): z.ZodType<Dimension[], unknown> {
  return shape(false);
}
