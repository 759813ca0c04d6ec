import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { codeBlocks } from "./markdown.js";
import { cli, cliJson, main, root, sample, temporaryFolder } from "./support.js";
import { startViewer } from "./viewing.js";

const examples = (language) => ["docs/plugins.md", "docs/plugin-api.md"].flatMap((page) => codeBlocks(page, language));
const manual = Object.fromEntries(examples("js").map((code) => [/^\/\/ (\S+)/.exec(code)[1], code]));

/** Options for `cli` that run it in a new folder with these files. */
function folderWith(files) {
  const cwd = temporaryFolder();
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
    fs.writeFileSync(path.join(cwd, name), text);
  }
  return { cwd };
}

const pluginWith = (analysis) =>
  `export default ({ z, table }) => ({ name: "mine", analyses: [{ name: "probe", description: "d", ${analysis} }] });`;
const WORKING = pluginWith('run: () => ({ tables: [table("answer", "Answer", { n: "count" }, [{ n: 42 }])] })');

describe("the manual", () => {
  test("its commands run, and a plugin adds to the report", () => {
    const { cwd } = folderWith(manual);
    fs.symlinkSync(sample, path.join(cwd, "RUN"));
    fs.symlinkSync(path.join(root, "examples"), path.join(cwd, "examples"));
    const script = `rankscope() { "$NODE" "$MAIN" "$@"; }\n${examples("sh").join("")}`;
    const env = { ...process.env, NODE: process.execPath, MAIN: main };
    const { status, stderr } = spawnSync("bash", ["--norc", "-ec", script], { cwd, env, encoding: "utf8" });
    expect(stderr).not.toMatch(/plugin|failed/);
    expect(status).toBe(0);

    const html = fs.readFileSync(path.join(cwd, "report.html"), "utf8");
    expect(html).toMatch(/Rank \d once waited for/);
    expect(html).toContain("Longest wait by rank");
    expect(html).toMatch(/>Longest wait</);
  });

  test("its first plugin has at most 15 lines, and keeps to the selection with no code for that", () => {
    const [[file, code]] = Object.entries(manual);
    expect(code.trimEnd().split("\n").length).toBeLessThanOrEqual(15);
    const narrowed = [sample, "--ranks", "4-7", "--from", "0.3s", "--to", "0.35s"];
    const total = (rows) => rows.reduce((sum, row) => sum + row.seconds, 0);
    const { lateRanks } = cliJson(["late-ranks", ...narrowed, "--plugin", file], folderWith(manual)).tables;
    expect(total(lateRanks)).toBeCloseTo(total(cliJson(["waits", ...narrowed]).tables.ranks), 9);
  });

  test("the first plugin of the released manual gives what today's does", () => {
    const longest = (plugin) =>
      cliJson(["longest-wait", sample, "--ranks", "2-5", "--to", "0.3s", "--plugin", plugin], folderWith(manual));
    const [released, present] = [path.join(root, "test/released-plugins/longest-wait.mjs"), "longest-wait.mjs"].map(
      longest,
    );
    expect(released.tables.longest).toHaveLength(4);
    expect(released.tables.longest).toEqual(
      present.tables.longest.map(({ rank, seconds }) => ({ rank, seconds: expect.closeTo(seconds, 12) })),
    );
  });

  test("a plugin is in the viewer too", async () => {
    const { address } = await startViewer(sample, "--plugin", path.join(folderWith(manual).cwd, "longest-wait.mjs"));
    const ask = async (method, request) => {
      const url = new URL(`/${address.searchParams.get("token")}/api/${method}`, address);
      return (await fetch(url, { method: "POST", body: JSON.stringify(request) })).text();
    };
    expect(await ask("overview", {})).toContain("longest-wait");
    expect(await ask("section", { analysis: "longest-wait", runs: [0] })).toContain("Longest wait by rank");
  });

  test("its collector sees the calls that the profile counts", () => {
    const { tables } = cliJson(["tour", sample, "--plugin", "tour.mjs"], folderWith(manual));
    const calls = cliJson(["profile", sample]).tables.regions.reduce((sum, row) => sum + (row.calls ?? 0), 0);
    expect(tables.totals[0].enters).toBe(calls);
    expect(tables.calls.reduce((sum, row) => sum + row.calls, 0)).toBe(calls);
  });

  test("its reader opens a new format", () => {
    const folder = folderWith({ ...manual, log: "# timers\n0 0 2 solve\n1 0 3 solve\n" });
    const { tables } = cliJson(["profile", "log", "--plugin", "timers.mjs"], folder);
    expect(tables.regions[0]).toMatchObject({ region: "solve", calls: 2, inclusiveSeconds: 5 });
  });

  test("its config file loads plugins only when it is named", () => {
    const folder = folderWith({ ...manual, "rankscope.config.json": codeBlocks("docs/commands.md", "json")[0] });
    expect(cliJson([sample, "--config", "rankscope.config.json"], folder).tables.longest).toHaveLength(8);
    const found = cli([sample, "--format", "json"], folder);
    expect(JSON.parse(found.stdout).tables.longest).toBeUndefined();
    expect(found.stderr).toContain("--config rankscope.config.json");
  });
});

describe("a plugin that forgets the selection", () => {
  const counting = (from) =>
    folderWith({
      "p.mjs": pluginWith(`async run([run]) {
        const { sends } = await ${from}.get({ name: "communication" });
        return { tables: [table("answer", "Answer", { n: "count" }, [{ n: sends.length }])] };
      }`),
    });
  const narrowed = [sample, "--plugin", "p.mjs", "--ranks", "0", "--to", "1ms"];

  test("works on a whole run, and is refused on a part", () => {
    expect(cliJson(["probe", sample, "--plugin", "p.mjs"], counting("run")).tables.answer).toEqual([{ n: 1400 }]);
    const { status, stdout, stderr } = cli(["probe", ...narrowed], counting("run"));
    expect([status, stdout]).toEqual([2, ""]);
    expect(stderr).toContain("probe counts the whole run, so it cannot be used with --to and --ranks");
  });

  test("may ask for the whole run on purpose", () => {
    expect(cliJson(["probe", ...narrowed], counting("run.whole")).tables.answer).toEqual([{ n: 1400 }]);
  });
});

describe("loading", () => {
  const packageOf = (folder, manifest) => ({
    [`${folder}/package.json`]: JSON.stringify({ name: "@site/mine", type: "module", ...manifest }),
    [`${folder}/lib/main.js`]: WORKING,
  });
  const onlyImport = { exports: { ".": { import: "./lib/main.js" } } };

  test.each([
    ["a file with an awkward name", "a b#%41.mjs", { "a b#%41.mjs": WORKING }],
    ["CommonJS", "p.cjs", { "p.cjs": WORKING.replace("export default", "module.exports =") }],
    ["a package's name", "@site/mine", packageOf("node_modules/@site/mine", onlyImport)],
    ["a folder with an exports map", "mine/", packageOf("mine", onlyImport)],
    ["a folder with a main", "./mine", packageOf("mine", { main: "lib/main.js" })],
  ])("%s", (_, specifier, files) => {
    expect(cliJson(["--plugin", specifier, "probe", sample], folderWith(files)).tables.answer).toEqual([{ n: 42 }]);
  });

  test("the example, which has its own copy of core, takes part in summary and has help", () => {
    const plugin = ["--plugin", path.join(root, "examples/plugin")];
    expect(cliJson([sample, ...plugin]).tables.queues).toHaveLength(8);
    expect(cli(["unexpected", "--help", ...plugin]).stdout).toMatch(/--longest <N> +the longest queue/);
  });

  test("a plugin that is not there is refused", () => {
    const { status, stderr } = cli([sample, "--plugin", "nowhere.mjs"], folderWith({}));
    expect([status, stderr]).toEqual([2, expect.stringContaining("nowhere.mjs: no such plugin")]);
  });

  test("a found config file runs no code", () => {
    const folder = folderWith({
      "rankscope.config.json": '{ "plugins": ["./p.mjs"] }',
      "p.mjs": 'import fs from "node:fs"; fs.writeFileSync("ran", "");',
    });
    expect(cli([sample], folder).status).toBe(0);
    expect(fs.existsSync(path.join(folder.cwd, "ran"))).toBe(false);
  });

  test.each([
    ['{ "plugin": [] }', 'there is no field "plugin". Did you mean'],
    ['{ "thresholds": { "minShare": "lots" } }', "thresholds.minShare"],
    ['{ "machine": { "core": 4 } }', '"core"'],
    ['{ "machine": "x", }', "not valid JSON"],
  ])("the config file %s is refused", (text, cause) => {
    const { status, stderr } = cli([sample], folderWith({ "rankscope.config.json": text }));
    expect(status).toBe(2);
    expect(stderr).toContain("rankscope.config.json: ");
    expect(stderr).toContain(cause);
  });
});

describe("a faulty plugin is named, and the others still run", () => {
  const returning = (outcome) => pluginWith(`run: () => (${outcome})`);
  const chart = '{ kind: "bar", name: "c", title: "C", table: "t", category: "n", values: ["typo"] }';

  test.each([
    ["a syntax error", "export default {", /bad\.mjs was left out/],
    ["no default export", "export const a = 1;", /bad\.mjs was left out: default: expected object/],
    ["a bare analysis", 'export default { name: "x", run() {} };', /no analyses, readers/],
    ["a missing import", 'import "@rankscope/core";', /imports @rankscope\/core, which is not installed/],
    ["a taken name", WORKING.replace("probe", "waits"), /already a command "waits"/],
    ["a throw", pluginWith('run() { throw "oops"; }'), /"probe" of the plugin "mine".*oops/],
    ["no result", returning("undefined"), /"mine".*result: expected object/],
    ["half a finding", returning('{ tables: [], findings: [{ id: "x" }] }'), /result\.findings\.0\.title/],
    ["a wrong cell", returning('{ tables: [table("t", "T", { n: "callPath" }, [{ n: 1 }])] }'), /unit callPath/],
    ["a wrong chart", returning(`{ tables: [table("t", "T", { n: "count" }, [])], charts: [${chart}] }`), /"typo"/],
    [
      "a reader that throws",
      'export default { name: "mine", readers: [{ name: "r", kind: "trace", recognise() { throw 1; }, read() {} }] };',
      /plugin mine failed to look at/,
    ],
  ])("%s", (_, source, message) => {
    const folder = folderWith({ "bad.mjs": source, "good.mjs": WORKING.replace("probe", "good") });
    const { status, stdout, stderr } = cli([sample, "--plugin=bad.mjs", "--plugin=good.mjs", "--format=json"], folder);
    expect(stderr).toMatch(message);
    expect(status).toBe(0);
    expect(Object.keys(JSON.parse(stdout).tables)).toEqual(expect.arrayContaining(["patterns", "answer"]));
  });

  test("its own command fails, and the report is still written", () => {
    const folder = folderWith({ "bad.mjs": pluginWith('run() { throw new Error("oops"); }') });
    const own = cli(["probe", sample, "--plugin", "bad.mjs"], folder);
    expect([own.status, own.stderr]).toEqual([2, expect.stringContaining("the plugin mine failed: oops")]);
    const report = cli(["report", sample, "--plugin", "bad.mjs"], folder);
    expect([report.status, report.stderr]).toEqual([0, expect.stringContaining("probe failed: oops")]);
    expect(fs.readFileSync(path.join(folder.cwd, "report.html"), "utf8")).toContain("MPI_Sendrecv");
  });
});
