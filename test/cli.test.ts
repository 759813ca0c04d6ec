import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { version } from "../apps/cli/package.json";
import { BUILT_IN } from "../apps/cli/src/built-in.js";
import { OTHER_COMMANDS } from "../apps/cli/src/commands/index.js";
import { enter, leave, sampleArchive } from "../packages/formats/src/otf2/test-sample.js";
import { cli, main, needs, root, sample, temporaryFolder } from "./support.js";

const COMMANDS = [...BUILT_IN.flatMap(({ analyses = [] }) => analyses), ...OTHER_COMMANDS].map(({ name }) => name);
const tooLong = (text) => text.split("\n").filter((line) => line.length > 80);

/** A folder with a copy of the embedded recording as "run". */
function folderWithRun() {
  const cwd = temporaryFolder();
  fs.cpSync(sample, path.join(cwd, "run"), { recursive: true });
  return cwd;
}

/** A folder with a trace "run" that calls each region once and never leaves the first. */
function folderWithRegions(regions) {
  const cwd = temporaryFolder();
  const calls = regions.slice(1).flatMap((_, k) => [
    [2 * k + 1, enter(k + 1)],
    [2 * k + 2, leave(k + 1)],
  ]);
  fs.mkdirSync(path.join(cwd, "run/traces"), { recursive: true });
  for (const [name, bytes] of Object.entries(
    sampleArchive({ regions, locations: [{ events: [[0, enter(0)], ...calls] }] }),
  )) {
    fs.writeFileSync(path.join(cwd, name), bytes);
  }
  return cwd;
}

describe("help", () => {
  const manual = fs.readFileSync(path.join(root, "docs/commands.md"), "utf8");

  test("lists every command, and --version gives the package's", () => {
    const { status, stdout } = cli(["--help"]);
    expect([status, tooLong(stdout)]).toEqual([0, []]);
    for (const name of COMMANDS) expect(stdout).toContain(`\n  ${name} `);
    expect(cli(["--version"])).toEqual({ status: 0, stdout: `${version}\n`, stderr: "" });
  });

  test.each(COMMANDS)("of %s fits 80 columns and has examples, which use its own flags", (name) => {
    const { status, stdout } = cli([name, "--help"]);
    expect([status, tooLong(stdout)]).toEqual([0, []]);
    const [flags, examples] = stdout.split("\nExamples:\n");
    expect(examples).toContain(`  rankscope ${name} `);
    for (const flag of examples.replace(/ -- .*/g, "").match(/--[a-z-]+/g) ?? []) expect(flags).toContain(`  ${flag}`);
    expect(manual).toContain(`| \`${name} `);
  });

  test("the manual has every common flag", () => {
    const flags = cli(["waits", "--help"]).stdout.match(/--(?!slurm-|qos)[a-z-]+/g);
    expect(flags.filter((flag) => !manual.includes(`\`${flag}`))).toEqual([]);
  });
});

describe("bad usage or input gets one message and exit code 2", () => {
  test.each([
    ["missing", /^missing: no such file or folder/],
    ["notes.txt", /^notes\.txt: not a trace or profile/],
    ["empty", /^empty: no trace or profile in this folder/],
    ["wiats run", /Did you mean "waits"\?/],
    ["help wiats", /Did you mean "waits"\?/],
    ["waits run --formt json", /Did you mean --format\?/],
    ["waits run --within exchange_serail", /Did you mean "exchange_serial"\?/],
    ["waits run --table patern", /Did you mean "patterns"\?/],
    ["waits run --from 2lightyears", /^--from: /],
    ["waits run --ranks 8", /no rank 8\. Its ranks are 0 to 7/],
    ["waits run --output empty --format json", /^empty: a folder, where a file is needed/],
    ["convert run --to crome --output out", /Did you mean "chrome"\?/],
  ])("%s", (line, message) => {
    const cwd = folderWithRun();
    fs.writeFileSync(path.join(cwd, "notes.txt"), "Dear diary\n");
    fs.mkdirSync(path.join(cwd, "empty"));
    const { status, stdout, stderr } = cli(line.split(" "), { cwd });
    expect([status, stdout]).toEqual([2, ""]);
    expect(/^rankscope: (.*)\n$/.exec(stderr)?.[1], stderr).toMatch(message);
  });

  test.each(["waits run", "convert run --to otf2 --output out", "report run --output out", "ideal run --write out"])(
    "%s --strict on a trace that lacks an event file, and writes nothing",
    (line) => {
      const cwd = folderWithRun();
      fs.rmSync(path.join(cwd, "run/traces/3.evt"));
      const { status, stdout, stderr } = cli([...line.split(" "), "--strict"], { cwd });
      expect([status, stdout, fs.readdirSync(cwd)]).toEqual([2, "", ["run"]]);
      expect(stderr).toMatch(/^rankscope: run: refused by --strict\. run\/traces\/3\.evt is missing.*\n$/);
    },
  );
});

describe("output", () => {
  test("goes to stdout with warnings on stderr, and names cannot steer the terminal", () => {
    const cwd = folderWithRegions(["main\x1b]0;title\x07", `f\x9b2J${"<std::vector<int>>".repeat(20)}(int)`]);
    const { status, stdout, stderr } = cli(["profile", "run"], { cwd });
    expect([status, tooLong(stdout)]).toEqual([0, []]);
    expect(stdout).toContain("main\\x1b]0;title\\x07");
    expect(stderr).toMatch(/^warning: .* inside main\\x1b/);
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  });

  test("takes its format from the file's name, and replaces a file only with --force", () => {
    const cwd = folderWithRun();
    const file = path.join(cwd, "out.json");
    fs.writeFileSync(file, "mine");
    expect(cli(["waits", "run", "--output", "out.json"], { cwd }).status).toBe(2);
    expect(cli(["waits", "run", "--output", "out.json", "--force", "--ranks", "99"], { cwd }).status).toBe(2);
    expect(fs.readFileSync(file, "utf8")).toBe("mine");
    expect(cli(["waits", "run", "--output", "out.json", "--force"], { cwd }).status).toBe(0);
    expect(JSON.parse(fs.readFileSync(file, "utf8")).analysis).toBe("waits");
    expect(fs.readdirSync(cwd).sort()).toEqual(["out.json", "run"]);
  });

  test("ends quietly when its reader has gone", async () => {
    const child = spawn(process.execPath, [main, "profile", sample, "--format", "json"]);
    child.stdout.destroy();
    const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
    expect([status, stderr.join("")]).toEqual([0, ""]);
  });

  test.runIf(needs("script"))("has colour on a terminal, unless NO_COLOR is set", () => {
    const onTerminal = (NO_COLOR) => {
      const env = { ...process.env, TERM: "xterm", NO_COLOR, NODE: process.execPath, MAIN: main, RUN: sample };
      return spawnSync("script", ["-qec", '"$NODE" "$MAIN" waits "$RUN"', "/dev/null"], { env, encoding: "utf8" })
        .stdout;
    };
    expect(onTerminal("")).toContain("\x1b[1mFindings");
    expect(onTerminal("1")).toContain("\nFindings");
  });
});
