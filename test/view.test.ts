import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { describe, expect, test } from "vitest";
import { cli, cliJson, root, sample, temporaryFolder } from "./support.js";
import { startViewer } from "./viewing.js";

/** Unlike `fetch`, it sends the path and the Host header as they are given. */
async function send({ hostname, port }, path, { body, host } = {}) {
  const request = http.request({ hostname, port, path, method: body ? "POST" : "GET", headers: host ? { host } : {} });
  const [response] = await once(request.end(body), "response");
  return { status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() };
}

const asking = (address) => async (method, request) => {
  const { text } = await send(address, `/${address.searchParams.get("token")}/api/${method}`, {
    body: JSON.stringify(request),
  });
  return JSON.parse(text);
};

describe("the viewer's server", () => {
  test("answers only with the token, to localhost, about its own runs", async () => {
    const { address } = await startViewer(sample);
    const token = address.searchParams.get("token");
    const statusOf = async (...args) => (await send(address, ...args)).status;
    const ask = asking(address);

    const { text: page } = await send(address, `/?token=${token}`, { host: "localhost:9999" });
    const [, script] = /src="\.(\/[^"]+)"/.exec(page);
    expect(await statusOf(script)).toBe(200);
    expect((await ask("overview", {})).value.runs).toMatchObject([{ name: "poisson-serial-8", ranks: 8 }]);

    const wrong = "0".repeat(token.length);
    for (const path of ["/", `/?token=${wrong}`, "/?token=", script.replace(token, wrong), "/api/overview"])
      expect(await statusOf(path), path).toBe(403);
    expect(await statusOf(`/${wrong}/api/overview`, { body: "{}" })).toBe(403);
    expect(await statusOf(`/?token=${token}`, { host: "localhost.example.org" })).toBe(403);

    for (const path of ["../main.js", "assets/../../main.js", "assets/%2e%2e/%2e%2e/main.js", `${sample}/traces.def`])
      expect(await statusOf(`/${token}/${path}`), path).toBe(404);
    expect((await ask("lane", { lane: { run: 1 } })).error).toContain("There is no run 2");
    expect((await ask("lane", { lane: { run: sample } })).error).toContain("not a valid");
    expect((await ask("constructor", {})).error).toContain("not a valid");
    expect(await statusOf(`/${token}/api/lane`, { body: "{" })).toBe(400);
  });

  test("reads only source files that the run names", async () => {
    const folder = temporaryFolder();
    fs.copyFileSync(`${root}/examples/programs/poisson.c`, `${folder}/poisson.c`);
    fs.writeFileSync(`${folder}/other.c`, "int other;");
    const ask = asking((await startViewer(sample, "--source-dir", folder)).address);
    const { value } = await ask("source", { run: 0, source: "poisson.c:10" });
    expect(value.lines[9]).toContain("void relax(void)");
    const { exclusiveSeconds } = cliJson(["profile", sample]).tables.regions.find(({ region }) => region === "relax");
    expect(value.seconds[10][0]).toBeCloseTo(exclusiveSeconds, 9);
    for (const source of ["other.c:1", `${folder}/other.c`, "../poisson.c"])
      expect((await ask("source", { run: 0, source })).error, source).toContain("no source file that this run names");
  });

  test("draws while an analysis never ends, which can be cancelled", async () => {
    const folder = temporaryFolder();
    fs.writeFileSync(
      `${folder}/plugin.mjs`,
      `import fs from "node:fs";
      export default { name: "slow", analyses: [{ name: "endless", description: "spins", summary: false, run: async () => {
        fs.writeFileSync(${JSON.stringify(`${folder}/started`)}, "");
        for (const end = Date.now() + 100_000; Date.now() < end; );
      } }] };`,
    );
    const ask = asking((await startViewer(sample, "--plugin", `${folder}/plugin.mjs`)).address);
    const endless = ask("section", { analysis: "endless", runs: [0] });
    await expect.poll(() => fs.existsSync(`${folder}/started`), { timeout: 60_000 }).toBe(true);
    expect((await ask("lane", { lane: { run: 0 } })).value.steps).toBe(100);
    await ask("cancel", {});
    expect(await endless).toEqual({ error: "Cancelled." });
    expect((await ask("section", { analysis: "waits", runs: [0] })).value.tables).not.toEqual([]);
  });

  test("names a run that was given with dots by its folder", async () => {
    const ask = asking((await startViewer(`${sample}/traces/..`)).address);
    expect((await ask("overview", {})).value.runs[0].name).toBe("poisson-serial-8");
  });

  test.runIf(process.platform === "linux")("listens on loopback alone, with a new token each time", async () => {
    const [first, second] = [await startViewer(), await startViewer()];
    expect(first.address.search).toMatch(/^\?token=[0-9a-f]{32}$/);
    expect(first.address.search).not.toBe(second.address.search);
    const port = Number(first.address.port).toString(16).toUpperCase().padStart(4, "0");
    expect(fs.readFileSync("/proc/net/tcp", "utf8")).toContain(` 0100007F:${port} 00000000:0000 0A `);

    const { status, stderr } = cli(["view", "--port", first.address.port]);
    expect(status).toBe(2);
    expect(stderr).toContain("is in use");
  });
});
