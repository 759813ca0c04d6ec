import { flagOf } from "@rankscope/core/internal";
import { type Command, Option } from "commander";
import * as z from "zod";

/** The values of a command's flags, by their names in camel case. */
export type Flags = Record<string, unknown>;

const HELP_WIDTH = 80;
const CONTINUED = "     ";

interface Property {
  readonly type?: string;
  readonly description?: string;
  readonly placeholder?: string;
  readonly default?: unknown;
  readonly enum?: readonly unknown[];
  readonly items?: Property;
}

/** Text that is no number stays text, so that the schema's message can quote it. */
function typedValue({ type }: Property, text: string): unknown {
  return (type === "number" || type === "integer") && text.trim() !== "" && !Number.isNaN(Number(text))
    ? Number(text)
    : text;
}

function optionFor(name: string, property: Property): Option {
  const { type, description = "", enum: choices, items = {} } = property;
  if (type === "boolean")
    return new Option(property.default === true ? `--no-${flagOf(name).slice(2)}` : flagOf(name), description);
  const placeholder =
    property.placeholder ?? (choices ? "NAME" : type === "number" || type === "integer" ? "N" : "VALUE");
  const isStated = property.default === undefined || /default/i.test(description);
  const notes = [choices?.join(", "), isStated ? "" : `default: ${property.default}`].filter(Boolean);
  const option = new Option(
    `${flagOf(name)} <${placeholder}>`,
    description + (notes.length > 0 ? ` (${notes.join("; ")})` : ""),
  );
  if (type !== "array") return option.argParser((text) => typedValue(property, text));
  return option.argParser((text, earlier: unknown[] = []) => [...earlier, typedValue(items, text)]);
}

/** Gives a command one flag for each property of a zod object, unless it has that flag already. */
export function addFlags(command: Command, schema: z.ZodType, heading = "Options:"): void {
  const { properties = {} } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  for (const [name, property] of Object.entries(properties)) {
    const option = optionFor(name, property as Property);
    if (!command.options.some(({ long }) => long === option.long)) command.addOption(option.helpGroup(heading));
  }
}

/** The flags that a schema has properties for. */
export function flagsFor(schema: z.ZodType | undefined, flags: Flags): Flags {
  const shape = schema ? (schema as z.ZodObject).shape : {};
  return shape ? Object.fromEntries(Object.entries(flags).filter(([name]) => name in shape)) : flags;
}

/** Breaks a long example before a flag, in such a way that it can still be pasted. */
function exampleLines(example: string): string[] {
  if (example.length <= HELP_WIDTH) return [example];
  const at = example.lastIndexOf(" --", HELP_WIDTH - 2);
  return at > CONTINUED.length
    ? [`${example.slice(0, at)} \\`, ...exampleLines(CONTINUED + example.slice(at))]
    : [example];
}

export function addExamples(command: Command, examples: readonly string[]): void {
  const lines = examples.flatMap((example) => exampleLines(`  rankscope ${command.name()} ${example}`));
  command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
}
