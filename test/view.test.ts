import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { describe, expect, test } from "vitest";
import { cli, sample } from "./support.js";
import { startViewer } from "./viewing.js";

/** Unlike `fetch`, it sends the path and the Host header as they are given. */
async function send({ hostname, port }, path, { body, host } = {}) {
  const request = http.request({ hostname, port, path, method: body ? "POST" : "GET", headers: host ? { host } : {} });
  const [response] = await once(request.end(body), "response");
  return { status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() };
}

describe("the viewer's server", () => {
  test("answers only with the token, to localhost, about its own runs", async () => {
    const { address } = await startViewer(sample);
    const token = address.searchParams.get("token");
    const statusOf = async (...args) => (await send(address, ...args)).status;
    const ask = async (method, request) =>
      JSON.parse((await send(address, `/${token}/api/${method}`, { body: JSON.stringify(request) })).text);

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
