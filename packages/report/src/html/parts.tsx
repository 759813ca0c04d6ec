// What the report and the viewer both show. Nothing here needs a script to work.
import { type Finding, formatCount, formatSeconds } from "@rankscope/core";
import { capitalised } from "@rankscope/core/internal";
import type { ComponentChildren, VNode } from "preact";
import type { Figure, Section, ShownCell, ShownTable } from "../session/section.js";
import { Shape } from "./shape.js";

export const analysisTitle = (name: string): string => (name === "io" ? "I/O" : capitalised(name));

/** Tables of at most this many characters across go side by side. */
const NARROW_TABLE = 64;

const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/\bnxn\b/, "N×N"],
  [/\bmpi\b/, "MPI"],
  [/\bomp\b/, "OpenMP"],
  [/\bipc\b/, "IPC"],
  [/\bsimd\b/, "SIMD"],
  [/^imbalance of both$/, "imbalance of instructions and speed"],
];

/** The id of a finding or a pattern, in words. */
export const idInWords = (id: string): string =>
  capitalised(SPELLINGS.reduce((text, [from, to]) => text.replace(from, to), String(id).replaceAll("-", " ")));

export function Swatch({ colour }: { colour: string }): VNode {
  return <i class="swatch" style={{ background: colour }} />;
}

export function FigureView({ figure: { name, title, svg, isWide } }: { figure: Figure }): VNode {
  // A double quote takes six characters inside an attribute, and a single one takes one.
  const compact = svg.replace(/<[^<>']*>/g, (tag) => tag.replaceAll('"', "'"));
  const address = `data:image/svg+xml;charset=utf-8,${compact.replace(/[%#\n\t]/g, encodeURIComponent)}`;
  return (
    <figure class={isWide ? "wide" : undefined}>
      <div class="drawing" dangerouslySetInnerHTML={{ __html: svg }} />
      <a class="save" href={address} download={`${name}.svg`} aria-label={`Save "${title}" as SVG`}>
        Save SVG
      </a>
    </figure>
  );
}

function CellText({ cell: { text, callers, colour, depth } }: { cell: ShownCell }): VNode {
  return (
    <>
      {depth && <span style={{ marginLeft: `${16 * Math.min(depth, 16)}px` }} />}
      {colour && <Swatch colour={colour} />}
      {callers && <span class="muted">{callers}</span>}
      {text}
    </>
  );
}

function Grid({ table: { columns }, rows }: { table: ShownTable; rows: ShownTable["rows"] }): VNode {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {columns.map(({ name, heading, isNumeric }) => (
              <th key={name} scope="col" class={isNumeric ? "number" : undefined}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td
                  key={columns[column].name}
                  class={columns[column].isNumeric ? "number" : undefined}
                  title={cell.title}
                >
                  <CellText cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function charactersAcross({ columns, rows }: ShownTable): number {
  const lengthOf = ({ text, callers = "", depth = 0 }: ShownCell): number => text.length + callers.length + 2 * depth;
  return columns.reduce(
    (sum, { heading }, column) => sum + 3 + Math.max(heading.length, ...rows.map((cells) => lengthOf(cells[column]))),
    0,
  );
}

function TableView({ table, analysis }: { table: ShownTable; analysis: string }): VNode {
  const { name, title, note, rows, rowCount, topRows, isDetail } = table;
  const top = isDetail || rows.length <= topRows + 3 ? rows.length : topRows;
  const rest = rowCount > rows.length && (
    <p class="note">
      These are the first {rows.length} of {formatCount(rowCount)} rows.{" "}
      <code>{`rankscope ${analysis} --table ${name} --format csv`}</code> gives them all.
    </p>
  );
  const body = (
    <>
      <Grid table={table} rows={rows.slice(0, top)} />
      {top < rows.length ? (
        <details class="more">
          <summary>{formatCount(rows.length - top)} more rows</summary>
          <Grid table={table} rows={rows.slice(top)} />
          {rest}
        </details>
      ) : (
        rest
      )}
      {note && <p class="note">{note}</p>}
    </>
  );
  return isDetail ? (
    <details class="table">
      <summary>{title}</summary>
      {body}
    </details>
  ) : (
    <div class={charactersAcross(table) <= NARROW_TABLE ? "table narrow" : "table"}>
      <h3>{title}</h3>
      {body}
    </div>
  );
}

/** A table of one row reads better as a few large figures. */
function Tiles({ table: { title, columns, rows, note } }: { table: ShownTable }): VNode {
  return (
    <>
      <dl class="tiles" aria-label={title}>
        {columns.map(({ name, heading }, column) => (
          <div key={name}>
            <dt>{heading}</dt>
            <dd>{rows[0][column].text}</dd>
          </div>
        ))}
      </dl>
      {note && <p class="note">{note}</p>}
    </>
  );
}

function isTiles({ rowCount, rows, isDetail, columns }: ShownTable): boolean {
  const numbers = columns.filter(({ isNumeric }) => isNumeric).length;
  const isName = ({ text, colour }: ShownCell): boolean => text.length > 14 || colour !== undefined;
  return rowCount === 1 && !isDetail && numbers >= 4 && numbers >= columns.length - 1 && !rows[0].some(isName);
}

export function Warnings({ warnings }: { warnings: readonly string[] }): VNode {
  return (
    <>
      {warnings.map((message) => (
        <p key={message} class="warning">
          <strong>Warning.</strong> {message}
        </p>
      ))}
    </>
  );
}

export function FindingHead({
  finding: { id, headline = "", seconds, gainSeconds = 0 },
  number,
}: {
  finding: Finding;
  number: number;
}): VNode {
  // As in "Load imbalance in shutdown: a fix saves 83 ms (2.4% of the whole run)."
  const [name, ...rest] = headline.replace(/\.$/, "").split(": ");
  const worth = rest.join(": ") || (gainSeconds > 0 && `a fix saves ${formatSeconds(gainSeconds)} of run time`);
  return (
    <span class="finding-head">
      <span class="badge">{number}</span>
      <strong>{name || idInWords(id)}</strong>
      {worth && <span class={gainSeconds > 0 ? "gain" : "muted"}>{worth}</span>}
      {!worth && seconds !== null && (
        <span class="muted" title="The time at stake">
          {formatSeconds(seconds)} over all ranks
        </span>
      )}
    </span>
  );
}

export function FindingBody({ finding: { evidence = [], advice } }: { finding: Finding }): VNode {
  return (
    <>
      {evidence.length > 0 && (
        <ul class="evidence">
          {evidence.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      )}
      <p class="advice">
        <strong>What to do.</strong> {advice}
      </p>
    </>
  );
}

export function Problem({ problem }: { problem: NonNullable<Section["problem"]> }): VNode {
  return (
    <p class={problem.isFailure ? "warning" : "note"}>
      <strong>{problem.isFailure ? "This analysis failed." : "There is no result."}</strong> {problem.message}
    </p>
  );
}

export function FlagNote({ section: { analysis, flag } }: { section: Section }): VNode {
  return (
    <>
      With <code>rankscope report</code> and <code>view</code>, <code>--{flag}</code> is written{" "}
      <code>{`--set ${analysis}.${flag}`}</code>, with any value after an <code>=</code>.
    </>
  );
}

interface SectionProps {
  readonly section: Section;
  /** Goes under a finding. */
  readonly afterFinding?: (finding: Finding) => ComponentChildren;
}

/** Any analysis' result, without a heading. */
export function SectionBody({ section, afterFinding }: SectionProps): VNode {
  const { analysis, problem, verdict, findings, findingsNote, warnings, figures, tables } = section;
  const flagNote = section.flag && (
    <p class="note">
      <FlagNote section={section} />
    </p>
  );
  if (problem) {
    return (
      <>
        <Problem problem={problem} />
        {flagNote}
      </>
    );
  }
  const tiles = tables.slice(0, 1).find(isTiles);
  const others = tables.filter((table) => table !== tiles).sort((a, b) => Number(a.isDetail) - Number(b.isDetail));
  return (
    <>
      {verdict && <p class="verdict">{verdict}</p>}
      <Shape section={section} />
      {tiles && <Tiles table={tiles} />}
      <Warnings warnings={warnings} />
      {findings.length > 0 && (
        <ol class="findings">
          {findings.map((finding, index) => (
            <li key={finding.title} class="finding">
              <FindingHead finding={finding} number={index + 1} />
              <p>{finding.title}</p>
              <FindingBody finding={finding} />
              {afterFinding?.(finding)}
            </li>
          ))}
        </ol>
      )}
      {findingsNote && <p class="note">{findingsNote}</p>}
      <div class="exhibits">
        {figures.map((figure) => (
          <FigureView key={figure.name} figure={figure} />
        ))}
        {others.map((table) => (
          <TableView key={table.name} table={table} analysis={analysis} />
        ))}
      </div>
      {flagNote}
    </>
  );
}
