// Whatever the command writes is whole, is what its name says, and is gone if the command is stopped.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { cli, main, root, sample, temporaryFolder } from "./support.js";

/** Runs a line of bash in which `rankscope` is the built command and $RUN a recording. */
function shell(line, cwd) {
  const env = { ...process.env, NODE: process.execPath, MAIN: main, RUN: sample };
  const script = `set -o pipefail; rankscope() { "$NODE" "$MAIN" "$@"; }; ${line}`;
  return spawnSync("bash", ["-c", script], { cwd, env, encoding: "utf8" });
}

describe("a file that cannot grow", () => {
  test.each(['profile "$RUN" --top 99 > out', "profile --help > out"])("fails %s", (line) => {
    const { status, stderr } = shell(`ulimit -f 1; rankscope ${line}`, temporaryFolder());
    expect([status, stderr]).toEqual([2, "rankscope: stdout: the file has reached the size that ulimit -f allows.\n"]);
  });

  test("is not left behind by --output", () => {
    const cwd = temporaryFolder();
    expect(shell('ulimit -f 1; rankscope profile "$RUN" --output out.json', cwd).status).toBe(2);
    expect(fs.readdirSync(cwd)).toEqual([]);
  });
});

describe("--output /dev/stdout", () => {
  test("ends quietly when its reader has gone", () => {
    const { status, stdout, stderr } = shell('rankscope convert "$RUN" --to chrome --output /dev/stdout | head -c 1');
    expect([status, stdout, stderr]).toEqual([0, "{", ""]);
  });

  test("keeps the log that stdout is appended to", () => {
    const line = 'echo mine > log; rankscope convert "$RUN" --to folded --force --output /dev/stdout >> log; cat log';
    expect(shell(line, temporaryFolder()).stdout).toMatch(/^mine\n.*\nmain \d+\n/);
  });

  test("reaches a slow reader whole", () => {
    const line = 'rankscope convert "$RUN" --to chrome --output /dev/stdout | (sleep 1; tail -c 3)';
    expect(shell(line).stdout).toBe("]}\n");
  });
});

describe("a file's name", () => {
  test.each([
    ...["html", "HTM", "png", "tsv", "xlsx", "html.gz", "json.zst"].map((ending) => `profile --output x.${ending}`),
    "profile --format text --output x.html",
    "profile --format json --output x.csv",
    "convert --to chrome --output x.html",
    "convert --to folded --output x.svg",
    "convert --to otf2 --output x.tar.gz",
    "report --output x.tsv",
  ])("that stands for something else is refused: %s", (line) => {
    const cwd = temporaryFolder();
    const { status, stderr } = cli([...line.split(" "), sample], { cwd });
    expect([status, fs.readdirSync(cwd)]).toEqual([2, []]);
    expect(stderr).toMatch(/^rankscope: x\.\S+: this name stands for /);
  });

  test.each(["json", "csv", "parquet"])("that ends in .%s.gz gives that format, gzipped", (format) => {
    const cwd = temporaryFolder();
    for (const name of [`x.${format}`, `x.${format}.gz`]) cli(["messages", sample, "--output", name], { cwd });
    const read = (name) => fs.readFileSync(path.join(cwd, name));
    expect(gunzipSync(read(`x.${format}.gz`))).toEqual(read(`x.${format}`));
  });
});

test("what is replaced keeps its mode", () => {
  const line = `echo mine > file; chmod 600 file; mkdir -m 700 folder
    rankscope profile "$RUN" --output file --force && rankscope convert "$RUN" --to otf2 --output folder
    stat -c %a file folder`;
  expect(shell(line, temporaryFolder()).stdout).toBe("600\n700\n");
});

test("a password on the program's command line is in no report and no written trace", () => {
  const cwd = temporaryFolder();
  for (const [name, extra] of Object.entries({ a: "--password=hunter2", b: "--steps=5" })) {
    fs.cpSync(path.join(root, "packages/record/fixtures/raw-1"), path.join(cwd, name), { recursive: true });
    const file = path.join(cwd, name, "ranks/0.defs");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/^argument .*\n/m, `$&argument ${extra}\n`));
  }
  const line = `mkdir out; rankscope report a b --output out/report.html; rankscope convert a --to otf2 --output out/trace
    grep -rl 'password=[*]' out | sort; grep -rl hunter2 out`;
  expect(shell(line, cwd).stdout).toBe("out/report.html\nout/trace/traces.otf2\n");
});

describe("a signal", () => {
  const PLUGIN = `
    import fs from "node:fs";
    const spin = () => { fs.writeSync(1, "busy"); for (;;); };
    const visitor = { begin() {}, consume() {}, end() {} };
    const exporter = (name, fill) => ({
      name, description: name, write: (run, path, outputs) => outputs.folder(path, (file) => file("part", (sink) => fill(run, sink))),
    });
    export default {
      name: "endless",
      analyses: [{ name: "spin", description: "computes for ever", run: spin }],
      exporters: [
        exporter("spin", spin),
        exporter("copy", async (run, sink) => { sink("half"); fs.writeSync(1, "busy"); for (;;) await run.events(visitor); }),
      ],
    };`;

  /** Stops a command that would never end, and gives how it ended and what it had written by then and afterwards. */
  async function stop(line, signal) {
    const [cwd, inputs] = [path.join(temporaryFolder(), "it's $HOME"), temporaryFolder()];
    fs.mkdirSync(cwd);
    fs.writeFileSync(`${inputs}/endless.mjs`, PLUGIN);
    spawnSync("tar", ["chf", `${inputs}/run.tar`, "-C", sample, "."]);
    const args = [...line.split(" "), `${inputs}/run.tar`, "--scratch", cwd, "--plugin", `${inputs}/endless.mjs`];
    const child = spawn(process.execPath, [main, ...args], { cwd, timeout: 60_000, killSignal: "SIGKILL" });
    await once(child.stdout, "data");
    const before = fs.readdirSync(cwd).length;
    child.kill(signal);
    child.stderr.resume();
    const [status, killedBy] = await once(child, "close");
    return { ending: status ?? killedBy, before, after: fs.readdirSync(cwd) };
  }

  test.each([
    ["convert --to copy --output out", "SIGINT", 130, 2],
    ["convert --to copy --output out", "SIGTERM", 143, 2],
    ["convert --to spin --output out", "SIGKILL", "SIGKILL", 2],
    ["spin", "SIGINT", "SIGINT", 1],
    ["spin", "SIGHUP", "SIGHUP", 1],
  ])("stops %s (%s), and nothing is left", async (line, signal, ending, before) => {
    expect(await stop(line, signal)).toEqual({ ending, before, after: [] });
  });
});
