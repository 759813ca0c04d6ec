// Installs rankscope in each of the ways that users do, outside the checkout. The git installs take the last commit.
// It needs the npm registry and some minutes: RANKSCOPE_TEST_INSTALL=1 npm run test:long -- test/install.test.ts
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { codeBlocks } from "./markdown.js";
import { WIDE, writeRingTrace } from "./ring-trace.js";
import { needs, optedIn, root, sample, temporaryFolder } from "./support.js";
import { buildApp, libraries, MPI_ENV, published, subpathsOf, succeed } from "./workspace.js";

const SLOW = 900_000;

/** A user's environment has none of what npm and vitest set for this test. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|NODE_|INIT_CWD)/.test(name),
    ),
  ),
  ...MPI_ENV,
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
};

/** Compiles a file in strict mode, and returns the errors. */
function compile(file, cwd) {
  const args = ["--strict", "--module", "nodenext", "--target", "es2022", file];
  const { stdout } = spawnSync(path.join(root, "node_modules/.bin/tsc"), args, { cwd, env, encoding: "utf8" });
  return stdout.match(/^\S.*/gm) ?? [];
}

/** A folder of links to every program on the PATH, but for Node's. */
function pathWithoutNode() {
  const folder = temporaryFolder();
  const programs = new Map(
    env.PATH.split(":")
      .filter(fs.existsSync)
      .reverse()
      .flatMap((bin) => fs.readdirSync(bin).map((name) => [name, path.join(bin, name)])),
  );
  for (const [name, file] of programs)
    if (!/^(node|nodejs|npm|npx)$/.test(name)) fs.symlinkSync(file, path.join(folder, name));
  return folder;
}

describe.runIf(optedIn("RANKSCOPE_TEST_INSTALL", ".ci/run") && needs("git", "mpicc", "mpirun", "modulecmd"))(
  "installed",
  () => {
    let home = "";
    const packed = (name) => {
      const { version } = published.find((one) => one.name === name);
      return path.join(home, `${name.replace("@", "").replace("/", "-")}-${version}.tgz`);
    };

    beforeAll(async () => {
      home = fs.mkdtempSync(path.join(os.tmpdir(), "rankscope-install-"));
      await writeRingTrace(path.join(home, "trace"), WIDE);
      buildApp(home);
      for (const { folder } of published) {
        succeed(path.join(root, "node_modules/.bin/pnpm"), ["pack", "--pack-destination", home], {
          cwd: path.join(root, folder),
        });
      }
    }, SLOW);
    afterAll(() => fs.rmSync(home, { recursive: true, force: true }));

    function install(args, manifest = {}) {
      const cwd = temporaryFolder();
      fs.writeFileSync(path.join(cwd, "package.json"), JSON.stringify({ private: true, type: "module", ...manifest }));
      succeed("npm", ["install", "--no-audit", "--no-fund", ...args], { cwd, env });
      return cwd;
    }

    async function expectWorking(rankscope, PATH = env.PATH) {
      const cwd = temporaryFolder();
      const options = { cwd, env: { ...env, PATH, XDG_CACHE_HOME: cwd } };
      const json = (args) => JSON.parse(succeed(rankscope, [...args, "--format", "json"], options));

      fs.copyFileSync(path.join(root, "test/trap-plugin.mjs"), path.join(cwd, "trap.mjs"));
      fs.writeFileSync(path.join(cwd, "trap"), JSON.stringify({ action: "await a worker" }));
      const { findings } = json([path.join(home, "trace"), "--jobs", "2", "--plugin", "trap.mjs"]);
      expect(findings[0].ranks).toEqual([WIDE.delayedRank]);
      expect(fs.readFileSync(path.join(cwd, "visits"), "utf8")).toContain("worker");

      succeed(rankscope, ["report", sample, "--output", "report.html"], options);
      expect(fs.readFileSync(path.join(cwd, "report.html"), "utf8")).toMatch(/<svg.*MPI_Sendrecv/s);

      const viewer = spawn(rankscope, ["view", sample], { ...options, stdio: ["ignore", "pipe", "ignore"] });
      onTestFinished(() => void viewer.kill());
      const address = String((await once(viewer.stdout, "data"))[0]).trim();
      const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(address)).text());
      expect((await fetch(new URL(script, address))).status).toBe(200);

      succeed(rankscope, ["record", "--output", "run", "--", "mpirun", "-n", "2", path.join(home, "app")], options);
      expect(json(["profile", "run"]).tables.regions).toContainEqual(
        expect.objectContaining({ region: "MPI_Allreduce", calls: 10 }),
      );
    }

    test("from the packages' tarballs", { timeout: SLOW }, async () => {
      const folder = install(published.map(({ name }) => packed(name)));
      await expectWorking(path.join(folder, "node_modules/.bin/rankscope"));
    });

    test("from git", { timeout: SLOW }, async () => {
      await expectWorking(path.join(install([`git+${pathToFileURL(root)}`]), "node_modules/.bin/rankscope"));
    });

    test("from git, globally", { timeout: SLOW }, async () => {
      const prefix = temporaryFolder();
      install(["--global", "--prefix", prefix, `git+${pathToFileURL(root)}`]);
      await expectWorking(path.join(prefix, "bin/rankscope"));
    });

    test("from a fresh clone, as the README says", { timeout: SLOW }, () => {
      const [cwd, prefix] = [temporaryFolder(), temporaryFolder()];
      succeed("git", ["clone", "--quiet", root, cwd]);
      expect(succeed("npm", ["start"], { cwd, env })).toContain("MPI_Sendrecv");
      const json = succeed("npm", ["start", "--silent", "--", sample, "--format", "json"], { cwd, env });
      succeed("npm", ["install", "--global", "--prefix", prefix, "."], { cwd, env });
      expect(succeed(path.join(prefix, "bin/rankscope"), [sample, "--format", "json"], { env })).toBe(json);
    });

    test("the types of every export stand on the installed dependencies", { timeout: SLOW }, () => {
      const cwd = install(libraries.map(({ name }) => packed(name)));
      const modules = libraries.flatMap((one) => subpathsOf(one).map((subpath) => path.join(one.name, subpath)));
      fs.writeFileSync(path.join(cwd, "all.ts"), modules.map((name) => `import "${name}";\n`).join(""));
      // Arquero's and Flechette's own declarations need skipLibCheck.
      expect(compile("all.ts", cwd).filter((error) => !/^node_modules\/(arquero|@uwdata)\//.test(error))).toEqual([]);
      succeed(process.execPath, ["all.js"], { cwd, env });
    });

    test("from the tarball, as the manual says, with no Node on the PATH", { timeout: SLOW }, async () => {
      const cwd = path.join(temporaryFolder(), "my tools");
      const PATH = pathWithoutNode();
      succeed(process.execPath, [path.join(root, "scripts/tarball.mjs"), cwd]);
      const [unpack, load] = codeBlocks("docs/clusters.md", "sh").map((code) => code.replaceAll("x64", process.arch));
      const script = `! command -v node\n${unpack}eval "$(modulecmd bash autoinit)"\n${load}command -v rankscope`;
      const [version, rankscope] = succeed("bash", ["--norc", "-ec", script], { cwd, env: { ...env, PATH } })
        .trim()
        .split("\n");
      expect(version).toBe(published.find(({ bin }) => bin).version);
      expect(rankscope).toContain(cwd);
      await expectWorking(rankscope, PATH);
    });

    test("formats and imbalance alone print wait states in 10 lines of strict TypeScript", { timeout: SLOW }, () => {
      const [script] = codeBlocks("packages/imbalance/README.md", "js");
      expect(script.trimEnd().split("\n").length).toBeLessThanOrEqual(10);
      // The script's dependencies name neither core nor the engine; the overrides stand in for the registry.
      const cwd = install([packed("@rankscope/formats"), packed("@rankscope/imbalance")], {
        overrides: Object.fromEntries(
          ["@rankscope/core", "@rankscope/engine"].map((name) => [name, `file:${packed(name)}`]),
        ),
      });
      fs.symlinkSync(path.join(root, "examples"), path.join(cwd, "examples"));
      fs.writeFileSync(path.join(cwd, "waits.ts"), script);
      expect(compile("waits.ts", cwd)).toEqual([]);
      expect(succeed(process.execPath, ["waits.js"], { cwd, env })).toMatch(/^late-sender \d/m);
    });
  },
);
