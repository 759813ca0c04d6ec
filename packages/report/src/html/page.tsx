import { type Finding, plural, type Run } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { type ResultOptions, Results, SUMMARY } from "../session/results.js";
import type { Section } from "../session/section.js";
import { type Listing, readSource } from "../session/source.js";
import { ListingView } from "./listing.js";
import { analysisTitle, FlagNote, SectionBody } from "./parts.js";
import { type Part, reportParts } from "./sections.js";
import { REPORT_STYLE } from "./style.js";

export interface ReportOptions extends ResultOptions {
  /** Called before each analysis, with its name. */
  readonly onStep?: (name: string) => void;
  /** Whether the source lines around each finding are included. */
  readonly withSource?: boolean;
}

export interface Report {
  readonly html: string;
  /** The analyses that threw something other than an InputError. The report names them too. */
  readonly failures: readonly { readonly analysis: string; readonly message: string }[];
}

interface PageProps {
  readonly parts: readonly Part[];
  readonly names: readonly string[];
}

/** No script and no request, whatever a name or a plugin put into the page. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

const EXCERPT_REACH = 10;

const anchorOf = ({ section, run }: Part): string =>
  run === 0 ? section.analysis : `${section.analysis}-${run === undefined ? "all" : run + 1}`;

function hasContent({ analysis, problem, findings, warnings, figures, tables }: Section): boolean {
  if (problem) return problem.isFailure;
  return analysis === SUMMARY || [findings, warnings, figures, tables].some(({ length }) => length > 0);
}

function Contents({ parts, names }: PageProps): VNode {
  const groupOf = ({ run }: Part): string => (names.length === 1 ? "" : run === undefined ? "All runs" : names[run]);
  return (
    <>
      {[...new Set(parts.map(groupOf))].map((group) => (
        <nav key={group} aria-label={group || "Contents"}>
          {group && <strong>{group}</strong>}
          {parts
            .filter((part) => groupOf(part) === group)
            .map((part) => (
              <a key={anchorOf(part)} href={`#${anchorOf(part)}`}>
                {analysisTitle(part.section.analysis)}
              </a>
            ))}
        </nav>
      ))}
    </>
  );
}

function Excerpt({ found }: { found?: Listing | string }): VNode | null {
  if (typeof found !== "object") return found ? <p class="note">{found}</p> : null;
  return (
    <div class="scroll">
      <p class="note">{found.path}, with the time that the run places on each line</p>
      <ListingView listing={found} />
    </div>
  );
}

/** The lines around each finding, or why there are none. */
async function withSources(part: Part, runs: readonly Run[], folder?: string): Promise<Part> {
  const sources = new Map<Finding, Listing | string>();
  for (const finding of part.section.findings) {
    const { source, callPath } = finding;
    if (!source) continue;
    const run = runs[part.run ?? runs.length - 1];
    sources.set(
      finding,
      await readSource(run, { source, region: callPath?.at(-1) }, EXCERPT_REACH, folder).catch(messageOf),
    );
  }
  return { ...part, sources };
}

function Page({ parts, names }: PageProps): VNode {
  const title = names.length > 2 ? `${names[0]} and ${plural(names.length - 1, "other run")}` : names.join(" and ");
  const shown = parts.filter(({ section }) => hasContent(section));
  const absent = parts.filter((part) => !shown.includes(part));
  const heading = ({ section, run }: Part): string =>
    analysisTitle(section.analysis) + (names.length > 1 && run !== undefined ? `: ${names[run]}` : "");
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content={POLICY} />
        <link rel="icon" href="data:," />
        <title>{`${title}: rankscope report`}</title>
        <style dangerouslySetInnerHTML={{ __html: REPORT_STYLE }} />
      </head>
      <body>
        <header>
          <p>rankscope report</p>
          <h1>{title}</h1>
          <Contents parts={shown} names={names} />
        </header>
        <main>
          {shown.map((part) => (
            <section key={anchorOf(part)} id={anchorOf(part)}>
              <h2>
                {heading(part)} <small>{part.section.description}</small>
              </h2>
              <SectionBody
                section={part.section}
                afterFinding={(finding) => <Excerpt found={part.sources?.get(finding)} />}
              />
            </section>
          ))}
          {absent.length > 0 && (
            <section id="other-analyses">
              <h2>
                Other analyses <small>those that have nothing to show here, and why</small>
              </h2>
              {absent.map((part) => (
                <p key={anchorOf(part)} class="note">
                  <strong>{heading(part)}.</strong>{" "}
                  {part.section.problem?.message ?? part.section.verdict ?? part.section.findingsNote}
                  {part.section.flag && (
                    <>
                      {" "}
                      <FlagNote section={part.section} />
                    </>
                  )}
                </p>
              ))}
            </section>
          )}
        </main>
        <footer>
          Times in tables are summed over ranks and threads unless a table says otherwise. <code>rankscope view</code>{" "}
          opens the same runs in a timeline that zooms.
        </footer>
      </body>
    </html>
  );
}

/** Runs every analysis of the runs' plugins, and puts the results on one page that needs nothing else. */
export async function renderReport(given: readonly Run[], options: ReportOptions = {}): Promise<Report> {
  if (given.length === 0) throw new RangeError("A report needs at least one run.");
  // A shell lists p16 before p2. Where the order tells before from after, it stays.
  const isSeries = given.length > 2 && !options.optionsOf?.compare && !options.optionsOf?.overhead;
  const runs = isSeries ? given.toSorted((a, b) => a.definitions.ranks - b.definitions.ranks) : given;
  const results = new Results(runs, options);
  const plain = await reportParts(results, options.onStep ?? (() => undefined));
  const parts = options.withSource
    ? await Promise.all(plain.map((part) => withSources(part, runs, options.sourceFolder)))
    : plain;
  return {
    html: `<!doctype html>\n${renderToString(<Page parts={parts} names={results.names} />)}\n`,
    failures: parts.flatMap(({ section: { analysis, problem } }) =>
      problem?.isFailure ? [{ analysis, message: problem.message }] : [],
    ),
  };
}
