const DARK = `color-scheme: dark; --page: #11161d; --card: #1a212b; --ink: #e4e9f0; --muted: #9ba7b7; --line: #2e3947;
  --accent: #7db8f2; --tint: #1d2f45; --warn: #e9b44c; --warn-tint: #33290f; --good: #7fd6b2; --good-tint: #15332a;`;

/** The style of everything in parts.tsx. It follows the system's theme, unless `data-theme` on the root says otherwise. */
export const STYLE = `
:root { color-scheme: light; --page: #f4f6f9; --card: #ffffff; --ink: #1b2330; --muted: #5b6777; --line: #dde2e9;
  --accent: #1a62ad; --tint: #e6f0fb; --warn: #b87700; --warn-tint: #fdf5e1; --good: #0c6847; --good-tint: #dff4ea; }
@media screen and (prefers-color-scheme: dark) { :root:not([data-theme=light]) { ${DARK} } }
@media screen { :root[data-theme=dark] { ${DARK} } }
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif; }
p, li, h1, h2, h3 { overflow-wrap: anywhere; text-wrap: pretty; }
h2 { margin: 0 0 10px; font-size: 19px; }
h2 small { margin-left: 10px; font-size: 13px; font-weight: 400; color: var(--muted); }
h3, .table > summary { margin: 0 0 4px; font-size: 14px; font-weight: 600; }
a { color: var(--accent); }
code { font: 12px ui-monospace, Menlo, Consolas, monospace; }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
.muted, .note { color: var(--muted); }
.note { margin: 6px 0; font-size: 13px; }
.verdict { max-width: 62em; margin: 0 0 14px; font-size: 16px; }
.warning { margin: 10px 0; padding: 8px 12px; border-left: 3px solid var(--warn); background: var(--warn-tint); }
.swatch { display: inline-block; flex: none; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; }
.tiles { display: flex; flex-wrap: wrap; gap: 8px; margin: 0 0 16px; }
.tiles div { flex: 1 0 100px; max-width: 220px; padding: 8px 12px; border-radius: 6px; background: var(--page); }
.tiles dt { font-size: 12px; color: var(--muted); white-space: nowrap; }
.tiles dd { margin: 0; font-size: 19px; font-weight: 600; white-space: nowrap; }
.shape { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 300px), 1fr)); gap: 8px 28px;
  margin: 0 0 16px; font-size: 13px; }
.shape ul { margin: 0; padding: 0; list-style: none; }
.shape li { display: flex; align-items: center; font-variant-numeric: tabular-nums; white-space: nowrap; }
.shape li > span { flex: 1; min-width: 0; padding-right: 6px; overflow: hidden; text-overflow: ellipsis;
  white-space: nowrap; }
.stack { display: flex; height: 18px; margin-bottom: 4px; overflow: hidden; border-radius: 4px; }
.loops li { margin-top: 2px; background: linear-gradient(to right, var(--tint) var(--share), transparent 0); }
.findings { margin: 0 0 16px; padding: 0; list-style: none; }
.finding { margin-top: 10px; padding: 12px 14px; border: 1px solid var(--line); border-radius: 8px; }
.finding p { max-width: 75em; margin: 6px 0 0; }
.finding-head { display: flex; flex-wrap: wrap; gap: 2px 8px; align-items: center; }
.finding-head .muted { font-size: 12px; }
.badge { width: 20px; height: 20px; border-radius: 50%; background: var(--accent); color: var(--card);
  font-size: 12px; font-weight: 700; line-height: 20px; text-align: center; }
.gain { padding: 0 8px; border-radius: 10px; background: var(--good-tint); color: var(--good); font-size: 12px; }
.evidence { margin: 6px 0 0; padding-left: 18px; color: var(--muted); }
.exhibits { display: grid; grid-auto-flow: dense; gap: 0 28px;
  grid-template-columns: repeat(auto-fill, minmax(min(100%, 440px), 1fr)); }
figure { position: relative; min-width: 0; margin: 14px 0 0; }
figure.wide { grid-column: 1 / -1; }
.drawing > svg { display: block; max-width: 100%; height: auto; color: var(--ink) !important; }
.drawing .paper { fill: none; }
.save { position: absolute; top: 2px; right: 0; padding: 0 6px; background: var(--card); color: var(--muted);
  font-size: 11px; }
.save:hover { color: var(--accent); }
.table { grid-column: 1 / -1; min-width: 0; margin-top: 16px; }
.table.narrow { grid-column: auto; }
details.table { margin-top: 10px; }
.more > summary { padding-top: 4px; color: var(--accent); font-size: 13px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 13px; }
th, td { padding: 4px 8px; border-bottom: 1px solid var(--line); text-align: left; vertical-align: baseline; }
th { color: var(--muted); font-size: 12px; font-weight: 600; }
td { overflow-wrap: break-word; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
td.number { white-space: nowrap; }
.listing { font: 12px/1.45 ui-monospace, Menlo, Consolas, monospace; tab-size: 8; }
.listing td { padding: 0 8px; border: 0; white-space: pre; }
.listing th { position: sticky; top: 0; background: var(--card); white-space: nowrap; }
.listing td:last-child { width: 100%; }
.listing [aria-current] { background: var(--tint); }
.cost { background: linear-gradient(to left, #f0a23a70 var(--share, 0%), transparent 0); }
.table .number:first-child { text-align: left; }
.table .number + :not(.number) { padding-left: 24px; }
`;

export const REPORT_STYLE = `${STYLE}
header, main, footer { max-width: 1228px; margin: 0 auto; padding: 0 20px; }
header { padding-top: 28px; }
header p { margin: 0; color: var(--muted); }
h1 { margin: 0 0 8px; font-size: 26px; line-height: 1.25; }
nav { display: flex; flex-wrap: wrap; gap: 2px 14px; margin: 2px 0; font-size: 13px; }
nav a { text-decoration: none; }
section { margin: 16px 0; padding: 20px 23px; border: 1px solid var(--line); border-radius: 10px;
  background: var(--card); }
footer { padding-bottom: 32px; color: var(--muted); font-size: 12px; }
@media print {
  :root { --page: #fff; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
  body { font-size: 11px; }
  header, main, footer { padding: 0; }
  section { padding: 10px 0 0; border-width: 1px 0 0; border-radius: 0; }
  nav, .save, details.table:not([open]) { display: none; }
  .verdict { font-size: 13px; }
  table, .note { font-size: 10px; }
  th { font-size: 9px; }
  th, td { padding: 2px 4px; }
  .scroll { overflow: visible; }
  .tiles div { flex-basis: 70px; border: 1px solid var(--line); }
  .tiles dd { font-size: 14px; }
  .exhibits { grid-template-columns: 1fr 1fr; }
  figure, tr, .tiles, .finding > p { break-inside: avoid; }
  h2, h3 { break-after: avoid; }
}
`;
