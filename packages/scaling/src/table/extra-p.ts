import { InputError } from "@rankscope/core";
import { parseNumber } from "@rankscope/core/tables";
import * as z from "zod";

/** The repeats of one metric of one call path, at one value of each parameter. */
export interface Entry {
  readonly callPath: string;
  readonly metric: string;
  readonly point: readonly number[];
  readonly values: readonly number[];
}

export interface Experiment {
  readonly parameters: readonly string[];
  readonly entries: readonly Entry[];
}

function parseText(text: string, path: string): Experiment {
  const parameters: string[] = [];
  const points: number[][] = [];
  const entries: Entry[] = [];
  let [callPath, metric, next] = ["", "", 0];
  let line = 0;
  const fail = (cause: string): never => {
    throw new InputError(`${path}, line ${line}: ${cause}`);
  };
  const numbers = (written: string): number[] =>
    (written.match(/[^\s()]+/g) ?? []).map(
      (word) =>
        (word.includes(",") ? undefined : parseNumber(word)) ??
        fail(`"${word.slice(0, 40)}" is no number. Separate numbers by blanks, and write them with a decimal point.`),
    );
  const endBlock = (): void => {
    if (next > 0 && next < points.length) fail(`"${callPath}" has DATA for ${next} of the ${points.length} POINTS.`);
    next = 0;
  };
  for (const written of text.split("\n")) {
    line++;
    const [, word = "", rest = ""] = /^(\S+)\s*(.*)$/.exec(written.trim()) ?? [];
    const keyword = word.toUpperCase();
    if (keyword === "PARAMETER") parameters.push(...rest.split(/\s+/));
    else if (parameters.length === 0 || word === "") continue;
    else if (keyword === "POINTS") {
      const flat = numbers(rest);
      const width = parameters.length;
      if (flat.length % width !== 0) fail(`each point needs ${width} values, one for each PARAMETER.`);
      for (let at = 0; at < flat.length; at += width) points.push(flat.slice(at, at + width));
    } else if (keyword === "REGION" || keyword === "METRIC") {
      endBlock();
      if (keyword === "REGION") callPath = rest;
      else metric = rest;
    } else if (keyword === "DATA") {
      const point = points[next++] ?? fail(`"${callPath}" has more DATA lines than the ${points.length} POINTS.`);
      entries.push({ callPath, metric, point, values: numbers(rest) });
    } else fail(`"${word.slice(0, 40)}" is none of PARAMETER, POINTS, METRIC, REGION and DATA.`);
  }
  endBlock();
  return { parameters, entries };
}

const number = z.union([z.number(), z.string().trim().min(1).pipe(z.coerce.number())]);
const values = z.union([number.transform((value) => [value]), z.array(number)]);
const named = z.array(z.object({ id: z.number(), name: z.string() }));

const CURRENT = z.object({
  parameters: z.array(z.string()).min(1),
  measurements: z.record(z.string(), z.record(z.string(), z.array(z.object({ point: values, values })))),
});

const BY_ID = z.object({
  parameters: named.min(1),
  callpaths: named,
  metrics: named,
  coordinates: z.array(
    z.object({
      id: z.number(),
      parameter_value_pairs: z.array(z.object({ parameter_id: z.number(), parameter_value: number })),
    }),
  ),
  measurements: z.array(
    z.object({ callpath_id: z.number(), coordinate_id: z.number(), metric_id: z.number(), value: values }),
  ),
});

const LINE = z.object({
  params: z.record(z.string(), number),
  callpath: z.string().default(""),
  metric: z.string().default(""),
  value: values,
});

function checked<T>(schema: z.ZodType<T>, data: unknown, where: string): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues;
  throw new InputError(`${where}: this JSON is not Extra-P input. At "${path.join(".")}": ${message}.`);
}

function parseJson(text: string, where: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${where}: the JSON is damaged or cut short (${(error as Error).message}).`);
  }
}

function parseLines(text: string, path: string): Experiment {
  const lines = text.split("\n").flatMap((line, index) => {
    const where = `${path}, line ${index + 1}`;
    return line.trim() === "" ? [] : [checked(LINE, parseJson(line, where), where)];
  });
  return fromLines(lines);
}

function fromLines(lines: readonly z.output<typeof LINE>[]): Experiment {
  const parameters = Object.keys(lines[0].params);
  const entries = lines.map(({ params, callpath, metric, value }) => ({
    callPath: callpath,
    metric,
    point: parameters.map((name) => params[name]),
    values: value,
  }));
  return { parameters, entries };
}

function fromIds({ parameters, callpaths, metrics, coordinates, measurements }: z.output<typeof BY_ID>): Experiment {
  const [pathNames, metricNames] = [callpaths, metrics].map((list) => new Map(list.map(({ id, name }) => [id, name])));
  const points = new Map(
    coordinates.map(({ id, parameter_value_pairs: pairs }) => [
      id,
      parameters.flatMap(
        (parameter) => pairs.find((pair) => pair.parameter_id === parameter.id)?.parameter_value ?? [],
      ),
    ]),
  );
  const entries = measurements.map((one) => ({
    callPath: pathNames.get(one.callpath_id) ?? `call path ${one.callpath_id}`,
    metric: metricNames.get(one.metric_id) ?? `metric ${one.metric_id}`,
    point: points.get(one.coordinate_id) ?? [],
    values: one.value,
  }));
  return { parameters: parameters.map(({ name }) => name), entries };
}

/** Reads Extra-P's text, JSON or JSON Lines input. Undefined if the text is none of them. */
export function parseExtraP(written: string, path: string): Experiment | undefined {
  const text = written.replace(/^[ \t]*(#|\/\/).*/gm, "");
  if (/^[ \t]*PARAMETER[ \t]/im.test(text) && /^[ \t]*POINTS[ \t]/im.test(text)) return parseText(text, path);
  const start = text.trimStart();
  if (/^\[\s*\{/.test(start)) return fromLines(checked(z.array(LINE), parseJson(text, path), path));
  if (!start.startsWith("{")) return undefined;
  if (/"params"\s*:/.test(start.split("\n", 1)[0])) return parseLines(text, path);
  const data = parseJson(text, path) as { coordinates?: unknown };
  if (data.coordinates) return fromIds(checked(BY_ID, data, path));
  const { parameters, measurements } = checked(CURRENT, data, path);
  const entries = Object.entries(measurements).flatMap(([callPath, metrics]) =>
    Object.entries(metrics).flatMap(([metric, list]) => list.map((entry) => ({ callPath, metric, ...entry }))),
  );
  return { parameters, entries };
}
