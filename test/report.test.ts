import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { cli, needs, root, sample, shared, temporaryFolder } from "./support.js";
import { awkwardTrace, fixedSample, writtenTrace } from "./viewing.js";

function report(...args) {
  const file = path.join(temporaryFolder(), "report.html");
  const { status, stderr } = cli(["report", ...args, "--output", file]);
  expect(status, stderr).toBe(0);
  const html = fs.readFileSync(file, "utf8");
  const sections = html.split('<section id="').slice(1);
  return { html, stderr, sections: new Map(sections.map((text) => [text.slice(0, text.indexOf('"')), text])) };
}

describe("report", () => {
  test("opens with the findings, shows each analysis, and needs nothing else", () => {
    const { html, stderr, sections } = report(sample);
    expect(stderr).not.toContain("failed");
    const wanted = ["summary", "profile", "messages", "waits", "causes", "timeline", "ideal", "predict", "graph"];
    expect([...sections.keys()].filter((name) => wanted.includes(name))).toEqual(wanted);
    for (const name of wanted) expect(sections.get(name), name).toContain("<svg");
    expect(sections.get("summary")).toMatch(/The account.*Loops.*100 <strong>steps.*What to do.*<svg/s);
    expect(sections.get("timeline")).toMatch(/As recorded.*On an ideal network/s);
    expect(html).not.toMatch(/<script|<img|\ssrc=|href="(?!#|data:)|NaN|undefined|could not be drawn/);
  });

  test("of two runs opens with their comparison", () => {
    const { sections } = report(sample, fixedSample, "--skip", "predict,graph");
    expect([...sections.keys()].slice(0, 1)).toEqual(["compare-all"]);
    expect(sections.get("compare-all")).toContain("exchange_overlap");
    expect(sections.get("compare-all")).toMatch(/The two timelines.*poisson-serial-8: .*poisson-overlap-8: /s);
    // Runs of one size show no scaling, and nobody said that they differ only in how they were measured.
    for (const name of ["graph", "profile-all", "overhead-all"]) expect(sections.has(name), name).toBe(false);
  });

  test.runIf(needs("shared"))("of a folder of runs opens with their scaling, and calls them by their names", () => {
    const { html, sections } = report(shared("simulated/scaling/poisson-serial"), "--skip", "predict,graph");
    expect([...sections.keys()].slice(0, 2)).toEqual(["profile-all", "scale-all"]);
    expect(sections.get("profile-all")).toMatch(/Time against rank count.*>p64<.*--set profile.weak/s);
    expect(sections.get("profile-all")).toMatch(/Speed-up.*The dashed line is the ideal/s);
    expect(sections.has("compare-all")).toBe(false);
    expect(html).not.toContain("simulated/scaling");
  });

  test.runIf(needs("shared"))("lists a series by its rank counts", () => {
    const runs = ["p16", "p4", "p8"].map((name) => shared(`simulated/scaling/poisson-serial/${name}`));
    const { html } = report(...runs, "--skip", "predict,graph,scale");
    expect(html.match(/(?<=<h2>Summary: )\w+/g)).toEqual(["p4", "p8", "p16"]);
  });

  test("replays a sample of a long run on the networks, and says so", async () => {
    const steps = Array(130_000).fill([{ compute: "work", seconds: 1e-4 }, { collective: "Barrier" }]);
    const folder = await writtenTrace([steps.flat(), steps.flat()], "long");
    const { sections, stderr } = report(folder, "--skip", "summary,causes,graph,phases");
    expect(sections.get("predict")).toMatch(/a sample: steps [\d,]+ to [\d,]+ of 130,000.*24 networks/s);
    expect(sections.get("timeline")).toMatch(/As recorded.*A sample: steps.*As recorded.*On an ideal network/s);
    expect(stderr).not.toContain("warning");
  });

  test("holds source only when asked to", () => {
    const args = [sample, "--skip", "predict,graph", "--source-dir", path.join(root, "examples/programs")];
    expect(report(...args).html).not.toContain("void exchange_serial");
    expect(report(...args, "--with-source").sections.get("summary")).toContain("void exchange_serial");
  });

  test("of a profile says what needs a trace", () => {
    const { sections } = report(path.join(sample, "profile.cubex"));
    expect(sections.has("timeline")).toBe(false);
    expect(sections.get("other-analyses")).toContain("waits needs a trace");
  });

  test("draws a plugin's chart with the flags of --set, and names an analysis that fails", () => {
    const plugin = path.join(temporaryFolder(), "plugin.mjs");
    fs.writeFileSync(
      plugin,
      `const columns = [{ name: "part", unit: "text", values: ["fans"] }, { name: "joules", unit: "number", values: [42] }];
      export default { name: "power", analyses: [
        { name: "energy", description: "joules", summary: false, run: async () => ({
          tables: [{ name: "parts", title: "Parts", columns }],
          charts: [{ kind: "bar", name: "use", title: "Energy by part", table: "parts", category: "part", values: ["joules"] }] }) },
        { name: "broken", description: "throws", summary: false, run: async () => { throw new Error("no meter"); } },
      ] };`,
    );
    const { sections, stderr } = report(sample, "--plugin", plugin, "--set", "predict.latency=7us,70us");
    expect(sections.get("energy")).toMatch(/<svg[^>]*Energy by part.*>42</s);
    expect(sections.get("broken")).toMatch(/This analysis failed.*no meter/s);
    expect(stderr).toContain("The analysis broken failed: no meter");
    expect(sections.get("predict")).toContain("70.0 µs");
  });

  test.each([
    [["--skip", "grpah"], /no analysis "grpah".*graph/s],
    [["--set", "at=256"], /not an analysis and its flag/],
    [["--set", "scale.near=256"], /unknown option/],
    [["--set", "predict.latency=soon"], /predict: --latency/],
    [["--machine", "absent.json"], /absent.json: no such machine/],
    [["--output", "report.md"], /Name it FILE\.html/],
  ])("refuses %j", (args, message) => {
    const cwd = temporaryFolder();
    const { status, stderr } = cli(["report", sample, ...args], { cwd });
    expect([status, fs.readdirSync(cwd)]).toEqual([2, []]);
    expect(stderr).toMatch(message);
  });

  test("leaves an existing file alone", () => {
    const file = path.join(temporaryFolder(), "report.html");
    fs.writeFileSync(file, "mine");
    expect(cli(["report", sample, "--output", file]).status).toBe(2);
    expect(fs.readFileSync(file, "utf8")).toBe("mine");
  });
});

test("a region named like a formula stays text in CSV", async () => {
  const { stdout } = cli(["profile", await awkwardTrace(), "--format", "csv", "--table", "regions"]);
  expect(stdout).toMatch(/^"'=cmd\(\)",/m);
  expect(stdout).toMatch(/^operator<<,/m);
});
