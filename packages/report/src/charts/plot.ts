import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { type ComponentChild, h } from "preact";

/** Every name and value goes through Preact, which writes it as text. Plot's style sheet is left out. */
function toNode(node: Node): ComponentChild {
  if (node.nodeType !== node.ELEMENT_NODE) return node.textContent;
  const { localName, attributes, childNodes } = node as Element;
  if (localName === "style") return null;
  const kept = [...attributes].filter(({ name }) => !/^(class|style|aria-.*|font-family)$/.test(name));
  // A hundredth of a pixel is enough, and halves the size of a chart.
  const short = (value: string): string => value.replace(/(\.\d\d)\d+(?![\de])/g, "$1");
  const props = Object.fromEntries(kept.map(({ name, value }) => [name, short(value)]));
  return h(localName, props, [...childNodes].map(toNode));
}

/** Draws with Observable Plot, on a document of its own so that it works in Node and in a worker. */
export function plot(options: Plot.PlotOptions): ComponentChild {
  const { document } = parseHTML("<!doctype html><html></html>");
  const svg = Plot.plot({ ...options, figure: false, document });
  svg.setAttribute("font-size", "11");
  svg.setAttribute("overflow", "visible");
  return toNode(svg);
}
