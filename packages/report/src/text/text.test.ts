import { table } from "@rankscope/core";
import { describe, expect, test } from "vitest";
import { formatCell, renderJson, renderMarkdown, renderText } from "../index.js";

const resultOf = (parts) => ({ analysis: "demo", tables: [], warnings: [], charts: [], ...parts });
const regions = (rows, extra) =>
  table("regions", "Regions", { region: "text", calls: "count", inclusiveSeconds: "seconds" }, rows, extra);
const named = (...names) =>
  resultOf({ tables: [regions(names.map((region) => ({ region, calls: 1, inclusiveSeconds: 1 })))] });
const finding = (k) => ({ id: "slow", title: `Fault ${k}.`, advice: "Mend it.", seconds: 1 });

const example = resultOf({
  verdict: "It is slow.",
  findings: [{ ...finding(1), evidence: ["Seen twice."], gainSeconds: 0.11 }],
  warnings: [{ code: "gap", message: "Some of it is missing." }],
  tables: [
    regions(
      [
        { region: "main", calls: 1, inclusiveSeconds: 1.5 },
        { region: "MPI_Recv", calls: 12_000, inclusiveSeconds: null },
      ],
      { note: "Summed." },
    ),
    table("hidden", "Hidden", { rank: "rank" }, [{ rank: 7 }], { detail: true }),
  ],
});

const CPP =
  "std::vector<Kokkos::View<double**, Kokkos::LayoutLeft>, std::allocator<int> > solver::Grid<3, double>::exchange<Halo<3> >(std::array<int, 3ul> const&, bool) const";

test.each([
  [0.000_012_34, "seconds", "12.3 µs"],
  [0.9996, "seconds", "1.00 s"],
  [1234.5, "seconds", "1235 s"],
  [3e-17, "seconds", "0 s"],
  [1536, "bytes", "1.50 KiB"],
  [1.25e9, "bytesPerSecond", "1.25 GB/s"],
  [0.3149, "fraction", "31.5%"],
  [-1e-9, "fraction", "0.0%"],
  [1_234_567, "count", "1,234,567"],
  [1234, "rank", "1234"],
  [[0, 1, 2, 3, 8], "ranks", "0-3 and 8"],
  [["main", "halo"], "callPath", "main > halo"],
  [Number.NaN, "seconds", "-"],
  [null, "count", "-"],
])("%s as %s reads %s", (cell, unit, text) => expect(formatCell(cell, unit)).toBe(text));

describe("text", () => {
  test("has the verdict, the findings and aligned tables, and leaves warnings to stderr", () => {
    expect(renderText(example)).toBe(`It is slow.

Findings
1. Fault 1.
   - Seen twice.
   → Mend it. In a replay, that shortens the run by 110 ms.

Regions
  Region     Calls  Inclusive
  main           1     1.50 s
  MPI_Recv  12,000          -
  Summed.

More with --table: hidden.
`);
  });

  test("says how many rows and findings it left out", () => {
    const many = { ...named(..."abcdefghijkl"), findings: [1, 2, 3, 4].map(finding) };
    expect(renderText(many)).toMatch(/1 smaller finding;.*2 more rows;/s);
    expect(renderText(many, { top: 12 })).not.toContain("--top");
  });

  test("calls a run healthy only if all of it was analysed", () => {
    expect(renderText(resultOf({ findings: [] }))).toBe("Nothing significant was found.\n");
    const warnings = [{ code: "gap", message: "", blind: true }];
    expect(renderText(resultOf({ findings: [], warnings }))).toContain("could not be analysed");
  });

  test("keeps a C++ function's own name, and a call path's end", () => {
    expect(renderText(named(CPP, "f"))).toMatch(/^ {2}solver::Grid::exchange +1 +1\.00 s$/m);
    const callPath = [...Array(30).fill("recurse"), CPP, "MPI_Wait"];
    const paths = table("paths", "Paths", { callPath: "callPath" }, [{ callPath }, { callPath: ["main"] }]);
    expect(renderText(resultOf({ tables: [paths] }))).toMatch(
      /^ {2}… > .*recurse > solver::Grid::exchange > MPI_Wait$/m,
    );
  });

  test.each([50, 80, 120])("fits %i columns and loses no number", (width) => {
    const names = Array.from({ length: 14 }, (_, k) => `PAPI_COUNTER_WITH_A_VERY_LONG_NAME_${k}`);
    const columns = { region: "text", ...Object.fromEntries(names.map((name) => [name, "count"])) };
    const row = (region, base) => ({ region, ...Object.fromEntries(names.map((name, k) => [name, base + k])) });
    const text = renderText(
      resultOf({
        verdict: `${CPP} ${"x".repeat(300)}`,
        findings: [{ ...finding(1), title: CPP, evidence: [CPP], advice: CPP }],
        tables: [
          table("wide", CPP, columns, [row(CPP, 100), row("y".repeat(500), 200)], { note: CPP }),
          table("single", "One row", columns, [row(CPP, 300)]),
        ],
      }),
      { width },
    );
    expect(text.split("\n").filter((line) => line.length > width)).toEqual([]);
    for (const base of [100, 200, 300])
      for (const k of names.keys()) expect(text).toMatch(new RegExp(` ${base + k}\\b`));
  });

  test("offers no empty table, and shows no empty detail", () => {
    const columns = { region: "text", source: { unit: "text", detail: true }, calls: { unit: "count", detail: true } };
    const tables = [table("some", "Some", columns, [{ region: "f", calls: 2 }])];
    expect(renderText(resultOf({ tables }), { details: true })).toBe("Some\n  Region  Calls\n  f           2\n");
    expect(renderText(resultOf({ tables: [regions([], { detail: true })] }))).not.toContain("--table");
  });

  test("has colour only when asked", () => {
    expect(renderText(example)).not.toContain("\x1b");
    expect(renderText(example, { color: true })).toContain("\x1b[1mFindings\x1b[0m");
  });
});

test.each([renderText, renderMarkdown, (result) => [...renderJson(result)].join("")])(
  "control characters stay out of format %#",
  (render) => {
    const name = "a\x1b[2J\x07\r\x7f\x9b31m\u202eb";
    const output = render({
      verdict: name,
      findings: [{ id: "x", title: name, advice: name, evidence: [name], seconds: 1 }],
      warnings: [{ code: "x", message: name }],
      analysis: "demo",
      tables: [1, 2].map((rows) =>
        table(
          "t",
          name,
          { [name]: "text", path: "callPath" },
          Array(rows).fill({ [name]: name.repeat(rows * 9), path: [name] }),
          { note: name },
        ),
      ),
    });
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(output).toContain("31m");
  },
);

describe("Markdown", () => {
  test("has the warnings too, and right-aligned numbers", () => {
    expect(renderMarkdown(example)).toBe(`## rankscope demo

It is slow.

> **Warning:** Some of it is missing.

### Findings

1. Fault 1.
   - Seen twice.
   - **What to do:** Mend it. In a replay, that shortens the run by 110 ms.

### Regions

| Region | Calls | Inclusive |
| --- | ---: | ---: |
| main | 1 | 1.50 s |
| MPI_Recv | 12,000 | - |

Summed.
`);
  });

  test.each([
    ["operator|", "operator\\|"],
    ["f<T>(int*, T&)", "f&lt;T>(int\\*, T&amp;)"],
    ["__init__", "\\_\\_init\\_\\_"],
    ["[a](b) `c`", "\\[a\\](b) \\`c\\`"],
    ["!$omp for @a.c:3", "!\\$omp for \\@a.c:3"],
  ])("keeps %s as text", (name, escaped) => expect(renderMarkdown(named(name))).toContain(`| ${escaped} | 1 |`));
});

test("JSON has every row, exact names, and null for what is unknown", () => {
  const rows = Array.from({ length: 5000 }, (_, calls) => ({
    region: '\x9b\u202e"é',
    calls,
    inclusiveSeconds: Number.NaN,
  }));
  const json = JSON.parse(
    [...renderJson({ ...example, tables: [regions(rows), { ...regions([]), name: "none" }] })].join(""),
  );
  expect(json).toEqual({
    schema: 1,
    analysis: "demo",
    verdict: "It is slow.",
    tables: { regions: rows.map((row) => ({ ...row, inclusiveSeconds: null })), none: [] },
    findings: example.findings,
    warnings: example.warnings,
  });
});

test("names that are cut stay distinct", () => {
  const long = (end) => `the OpenMP region at a_library_with_a_name_that_is_longer_than_the_terminal.so+${end}`;
  const text = renderText(named(long("0x1a40"), long("0x2b80"), CPP, CPP.replace("bool", "char")));
  for (const part of ["0x1a40", "0x2b80", "bool", "char"]) expect(text).toContain(part);
  expect(text.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("a finding's headline comes first, and stands for its gain", () => {
  const findings = [{ ...finding(1), headline: "Slow: a fix saves 110 ms.", gainSeconds: 0.11 }];
  expect(renderText(resultOf({ findings }))).toBe(
    "Findings\n1. Slow: a fix saves 110 ms.\n   Fault 1.\n   → Mend it.\n",
  );
  expect(renderMarkdown(resultOf({ findings }))).toContain("1. **Slow: a fix saves 110 ms.** Fault 1.");
});
