import { InputError } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { gunzip, isGzip } from "../bytes/content.js";
import { decodeText } from "../bytes/text.js";
import { type Attributes, XmlReader, type XmlVisitor } from "../profiles/xml.js";

/** An element's attributes, the text of its plain children, and its `<attr>` pairs, all by name. */
export interface Element {
  readonly fields: Map<string, string>;
  /** The nearest metric, call node or part of the system around it. */
  readonly parent?: Element;
}

/** What anchor.xml defines, each in the order of the file. */
export interface Anchor {
  readonly cube: Element[];
  readonly metrics: Element[];
  readonly regions: Element[];
  readonly systemNodes: Element[];
  readonly groups: Element[];
  readonly locations: Element[];
  /** By call node, in depth-first order: its parent or -1, and the id of its region. */
  readonly parents: number[];
  readonly callees: string[];
}

type Kind = Exclude<keyof Anchor, "parents" | "callees">;

/** CUBE 4.0 and 4.1 have a fixed system tree of machine, node, process and thread. */
const KINDS = new Map<string, Kind>([
  ["cube", "cube"],
  ["metric", "metrics"],
  ["region", "regions"],
  ["systemtreenode", "systemNodes"],
  ["machine", "systemNodes"],
  ["node", "systemNodes"],
  ["locationgroup", "groups"],
  ["process", "groups"],
  ["location", "locations"],
  ["thread", "locations"],
]);
const FIELDS = new Set([
  "name",
  "mangled_name",
  "uniq_name",
  "dtype",
  "uom",
  "paradigm",
  "role",
  "class",
  "rank",
  "type",
]);

class AnchorVisitor implements XmlVisitor {
  readonly anchor: Anchor = {
    cube: [],
    metrics: [],
    regions: [],
    systemNodes: [],
    groups: [],
    locations: [],
    parents: [],
    callees: [],
  };
  private element?: Element;
  private callNode = -1;

  constructor(private readonly path: string) {}

  open(tag: string, attributes: Attributes): void {
    const { anchor, path } = this;
    const kind = KINDS.get(tag);
    if (kind) {
      const fields = new Map(Object.entries(attributes).map(([name, value = ""]) => [name.toLowerCase(), value]));
      this.element = { fields, parent: tag === "cube" || this.element === anchor.cube[0] ? undefined : this.element };
      checkLimit(kind === "regions" ? "callPaths" : "locations", anchor[kind].push(this.element), path);
    } else if (tag === "cnode") {
      anchor.callees.push(attributes.calleeId ?? "");
      this.callNode = anchor.parents.push(this.callNode) - 1;
      checkLimit("callPaths", anchor.parents.length, path);
    } else if (tag === "attr" && attributes.key && this.callNode < 0) {
      this.element?.fields.set(attributes.key, attributes.value ?? "");
    } else if (tag === "severity") {
      throw new InputError(
        `${path}: this is the old CUBE 3 format. Convert it with cube3to4, and give the .cubex file.`,
      );
    }
  }

  close(tag: string, text: string, parent = ""): void {
    if (KINDS.has(tag)) this.element = this.element?.parent ?? this.anchor.cube[0];
    else if (tag === "cnode") this.callNode = this.anchor.parents[this.callNode];
    else if (FIELDS.has(tag) && KINDS.has(parent)) {
      checkLimit("nameLength", text.length, this.path);
      this.element?.fields.set(tag, text.trim());
    }
  }
}

export async function readAnchor(bytes: Uint8Array, path: string): Promise<Anchor> {
  const visitor = new AnchorVisitor(path);
  const xml = new XmlReader(path, visitor);
  const pieces = Array.from({ length: Math.ceil(bytes.length / 2 ** 20) }, (_, at) =>
    bytes.subarray(at << 20, (at + 1) * 2 ** 20),
  );
  for await (const text of decodeText(isGzip(bytes) ? gunzip(pieces, bytes.length, path) : pieces)) xml.write(text);
  const { anchor } = visitor;
  if (!xml.isComplete || anchor.cube.length === 0 || anchor.locations.length === 0) {
    throw new InputError(`${path}: its definitions (anchor.xml) are cut short or name no thread. Copy the file again.`);
  }
  return anchor;
}

export function field(element: Element | undefined, name: string): string {
  return element?.fields.get(name) ?? "";
}
