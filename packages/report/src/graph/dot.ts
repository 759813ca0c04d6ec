import type { GraphChart, Result } from "@rankscope/core";
import { CRITICAL, FILLS, type GraphEdge, type GraphNode, graphOf, MESSAGE } from "./model.js";

/** Graphviz reads backslash escapes and HTML entities inside quotes. */
function quoted(...lines: readonly string[]): string {
  const escaped = lines.filter(Boolean).map((line) => line.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;"));
  return `"${escaped.join("\\n")}"`;
}

function nodeLines({ id, kind, label, detail, isCritical, children }: GraphNode): string[] {
  if (children.length > 0) {
    const inside = [`label=${quoted(`${label} · ${detail}`)};`, ...children.flatMap(nodeLines)];
    return [`subgraph cluster_${id} {`, ...inside.map((line) => `  ${line}`), "}"];
  }
  const mark = isCritical ? `, color="${CRITICAL}", penwidth=2.5` : "";
  return [`n${id} [label=${quoted(label, detail)}, fillcolor="${FILLS[kind] ?? FILLS.group}"${mark}];`];
}

function edgeLine({ from, to, kind, label }: GraphEdge): string {
  const styles: Record<string, string> = {
    repeat: " [style=dotted, constraint=false]",
    message: ` [style=dashed, color="${MESSAGE}", constraint=false, label=${quoted(label)}]`,
  };
  return `n${from} -> n${to}${Object.hasOwn(styles, kind) ? styles[kind] : ""};`;
}

/** A graph chart in Graphviz's language. Each loop is a cluster. */
export function graphToDot(result: Pick<Result, "tables">, chart: GraphChart): string {
  const { roots, edges } = graphOf(result, chart);
  const lines = [
    'graph [fontname="Helvetica", fontsize=11, labeljust=l, style=rounded, color="#8a94a3", ranksep=0.25];',
    'node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", color="#8a94a3"];',
    'edge [fontname="Helvetica", fontsize=9];',
    ...roots.flatMap(nodeLines),
    ...edges.map(edgeLine),
  ];
  return `digraph ${quoted(chart.title)} {\n${lines.map((line) => `  ${line}\n`).join("")}}\n`;
}
