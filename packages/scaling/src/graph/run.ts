import {
  formatCount,
  formatRanks,
  InputError,
  type Outcome,
  PROFILE,
  plural,
  type Run,
  type Table,
  table,
} from "@rankscope/core";
import { formatList, selectedSeconds, steadyPart } from "@rankscope/core/internal";
import { Timeline, workSpan } from "../timeline.js";
import { classesOf, type RankClass } from "./classes.js";
import { type Item, itemsOf, leavesOf, pruned } from "./items.js";
import { GraphBuilder, type Measured, type Node } from "./nodes.js";
import { programOf } from "./program.js";
import { measureTasks } from "./usage.js";

/** The graph as an indented outline. */
function outline(nodes: readonly Node[]): Table {
  const rows = nodes.map((node) => ({
    ...node,
    task: "| ".repeat(node.depth) + [node.label, node.peers ?? ""].join(" ").trim(),
    count:
      node.count === null || (node.count === 1 && node.kind !== "loop")
        ? ""
        : `${node.count >= 100 ? formatCount(node.count) : Number(node.count.toPrecision(2))}×`,
  }));
  const columns = {
    task: "text",
    count: "text",
    runBy: { unit: "text", label: "Ranks" },
    seconds: "seconds",
    bytes: { unit: "bytes", label: "Size" },
    criticalSeconds: "seconds",
  } as const;
  const note =
    "Counts are for one iteration of the loop around. Time is the mean of its ranks over the whole run, size that of one " +
    "message, and critical its time on the critical path. +1 is the next rank.";
  return table("tasks", "Tasks", columns, rows, { topRows: rows.length, note });
}

function verdictOf(nodes: readonly Node[], classes: readonly RankClass[], steps = 0): string {
  const loops = nodes.filter(({ kind }) => kind === "loop");
  const main = loops.reduce<Node | undefined>((a, b) => (a && a.seconds >= b.seconds ? a : b), undefined);
  const inner = loops.filter(({ parent }) => parent === main?.id).length;
  const shape = main
    ? `The program has ${plural(loops.length, "loop")}; ${loops.length > 1 ? "the main one" : "it"} runs ${formatCount(main.count ?? 0)} times${inner > 0 ? ` and holds ${inner} of the others` : ""}.`
    : "The program has no loop around its MPI calls.";
  // The graph folds what repeats exactly, and steps may differ in a cycle.
  const cycle =
    main?.count && steps >= 2 * main.count
      ? ` Each of its turns holds several of the ${formatCount(steps)} steps.`
      : "";
  const apart = formatList(classes.slice(1).map(({ name, ranks }) => `${formatRanks(ranks)} (class ${name})`));
  if (classes[0].ranks.length === 1 && !apart) return shape + cycle;
  return `${shape}${cycle} ${apart ? `Apart from the rest: ${apart}.` : "All ranks behave alike."}`;
}

/** A task may take a node for each class, so how far to prune shows only when the nodes are made. */
function build(items: readonly Item[], measured: Measured, maxNodes: number, maxItems = maxNodes): GraphBuilder {
  const builder = new GraphBuilder(measured);
  builder.add(pruned(items, maxItems, measured.runTicks));
  const fits = builder.nodes.length <= maxNodes || maxItems === 1;
  return fits ? builder : build(items, measured, maxNodes, Math.max(1, Math.floor(0.85 * maxItems)));
}

export async function runGraph(run: Run, { maxTasks }: { maxTasks: number }): Promise<Outcome> {
  const [timeline, profile, seconds] = await Promise.all([
    Timeline.of(run, true, true),
    run.get(PROFILE),
    selectedSeconds(run),
  ]);
  const program = programOf(timeline, profile);
  if (program.members.length === 0) throw new InputError(`${run.path}: the selected ranks have no events.`);
  const classes = classesOf(run, profile, program.members);
  const classOf = new Uint8Array(run.definitions.ranks);
  for (const [index, { ranks }] of classes.entries()) for (const rank of ranks) classOf[rank] = index;
  const tasks = measureTasks(timeline, program, classOf);
  // Start-up can dwarf a short traced run, and would make all its work look insignificant.
  const [from, to] = workSpan(timeline.communication);
  const runTicks = Math.min(seconds * run.ticksPerSecond, to - from);
  const items = itemsOf(program.steps, tasks, runTicks);
  const measured = { run, tasks, classes, classOf, runTicks };
  const builder = build(items, measured, maxTasks);
  const { nodes } = builder;
  const taskColumns = {
    id: "count",
    parent: "count",
    step: "count",
    kind: "text",
    label: "text",
    callPath: "callPath",
    classes: "text",
    runBy: "text",
    count: "number",
    seconds: "seconds",
    maxSeconds: "seconds",
    minorSeconds: "seconds",
    criticalSeconds: "seconds",
    bytes: "bytes",
    peers: "text",
  } as const;
  const edgeColumns = { from: "count", to: "count", kind: "text", count: "count", bytes: "bytes" } as const;
  const classColumns = {
    name: { unit: "text", label: "Class" },
    ranks: "ranks",
    computationSeconds: "seconds",
    mpiSeconds: { unit: "seconds", label: "MPI" },
  } as const;
  const omitted = `The graph leaves out ${formatRanks(program.omitted)}, as there are too many calls. Narrow it with --steps or --ranks.`;
  return {
    verdict: verdictOf(nodes, classes, (await steadyPart(run))?.steps),
    tables: [
      table("tasks", "Tasks", taskColumns, nodes, { display: outline(nodes) }),
      table("edges", "Edges", edgeColumns, builder.edges(leavesOf(items)), { detail: true }),
      table("classes", "Classes of ranks", classColumns, classes, { detail: classes.length === 1 }),
    ],
    charts: [{ kind: "graph", name: "graph", title: "Task graph", table: "tasks", edges: "edges" }],
    warnings: program.omitted.length > 0 ? [{ code: "omitted-ranks", message: omitted }] : [],
  };
}
