import { InputError } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { SaxesParser } from "saxes";

export type Attributes = Readonly<Record<string, string | undefined>>;

export interface XmlVisitor {
  open?(tag: string, attributes: Attributes): void;
  /** `text` is what stood between the last tag and this one, so all of an element without children. */
  close(tag: string, text: string, parent: string | undefined): void;
}

/** TAU joins one document for each rank, with NUL bytes in between. */
const HARMLESS = /only one root|outside of root|disallowed character\.$|XML declaration must be at the start/;
const MAX_TEXT = 64 << 20;

/** A streaming parser that expands no entities but XML's own five, and whose errors name the file. */
export class XmlReader {
  private readonly parser = new SaxesParser();
  private readonly stack: string[] = [];
  private text = "";
  private sinceTag = 0;

  constructor(
    private readonly path: string,
    visitor: XmlVisitor,
  ) {
    const { parser, stack } = this;
    const addText = (text: string): void => {
      this.text += text;
    };
    parser.on("text", addText);
    parser.on("cdata", addText);
    parser.on("doctype", (declaration) => {
      if (!declaration.includes("<!ENTITY")) return;
      throw new InputError(
        `${path}: declares XML entities, which are never expanded. Use the file as the tool wrote it.`,
      );
    });
    parser.on("opentag", ({ name, attributes }) => {
      checkLimit("callDepth", stack.push(name), path);
      visitor.open?.(name, attributes);
      this.text = "";
      this.sinceTag = 0;
    });
    parser.on("closetag", ({ name }) => {
      stack.pop();
      visitor.close(name, this.text, stack.at(-1));
      this.text = "";
      this.sinceTag = 0;
    });
    parser.on("error", ({ message }) => {
      if (HARMLESS.test(message)) return;
      const cause = message
        .replace(/^\d+:\d+: /, "")
        .slice(0, 80)
        .replace(/\.$/, "");
      throw new InputError(`${path}: the XML is damaged in line ${parser.line} (${cause}). Copy the file again.`);
    });
  }

  write(text: string): void {
    if (this.sinceTag > MAX_TEXT) {
      throw new InputError(`${this.path}: more than 64 MiB of text in one XML element, which is the limit.`);
    }
    this.sinceTag += text.length;
    this.parser.write(text.replaceAll("\0", ""));
  }

  /** False if the text so far stops inside an element. */
  get isComplete(): boolean {
    return this.stack.length === 0;
  }
}
