// The viewer's numbers, against those of the commands.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { formatBytes, formatCount, formatPercent, formatSeconds, plural } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { describe, expect, test } from "vitest";
import { idInWords } from "../packages/report/src/html/parts.js";
import { button, drop, firstFinding, lane, range, settled, shows, staticViewer, useBrowser } from "./browsing.js";
import { cli, cliJson, needs, sample, shared, temporaryFolder } from "./support.js";
import { fixedSample, startViewer } from "./viewing.js";

/** A panel's rows: the whole name, how far it is indented, the first button's text, and then the numbers. */
const rowsOf = (page, name) =>
  page
    .getByRole("table", { name })
    .locator("tbody tr")
    .evaluateAll((rows) =>
      rows.map(({ cells: [first, ...numbers] }) => ({
        name: first.title,
        depth: (Number.parseInt(first.style.paddingLeft, 10) - 4) / 10,
        label: first.querySelector("button")?.textContent,
        cells: numbers.map((cell) => cell.textContent),
      })),
    );

const callsOf = (calls) => (calls ? formatCount(calls) : "-");

async function expectProfile(page, args) {
  const { regions, callPaths } = cliJson(["profile", ...args]).tables;
  const functions = (await rowsOf(page, "Functions")).filter(({ name }) => name !== "(outside)");
  const present = regions.filter(({ calls, exclusiveSeconds }) => calls > 0 || exclusiveSeconds > 0);
  expect(functions.length).toBe(Math.min(present.length, functions.length < 199 ? 200 : functions.length));
  for (const { name, cells } of functions) {
    const { calls, exclusiveSeconds } = regions.find(({ region }) => region === name);
    expect(cells.slice(0, 2), name).toEqual([callsOf(calls), formatSeconds(exclusiveSeconds)]);
  }

  if (await button(page, "Call tree").count()) await button(page, "Call tree").click();
  const tree = await rowsOf(page, "Call tree");
  expect(tree.length).toBeGreaterThan(1);
  const names = [];
  for (const { name, depth, cells } of tree) {
    names.splice(depth, names.length, name);
    const { calls, inclusiveSeconds } = callPaths.find(({ callPath }) => `${callPath}` === `${names}`);
    expect(cells.slice(0, 2), `${names}`).toEqual([callsOf(calls), formatSeconds(inclusiveSeconds)]);
  }
}

async function expectAccount(page, args) {
  const { account } = cliJson(["summary", ...args]).tables;
  const shown = await page.getByLabel("Parts of the account").locator("li").allTextContents();
  const large = account.filter(({ steadyFraction }) => steadyFraction >= 0.005);
  expect(shown).toEqual(large.map(({ label, steadyFraction }) => label + formatPercent(steadyFraction, 1)));
}

async function expectCommunication(page, args) {
  const { callPaths, patterns } = cliJson(["waits", ...args]).tables;
  const shareOf = ({ pattern, seconds }) => {
    const total = patterns.find((row) => row.pattern === pattern);
    return formatPercent((total.fraction * seconds) / total.seconds, 1);
  };
  const shown = (await rowsOf(page, "Wait states")).map(({ name, label, cells }) => [name, label, ...cells]);
  const waits = callPaths.map((row) => [
    row.callPath.join(" > "),
    idInWords(row.pattern),
    formatSeconds(row.seconds),
    shareOf(row),
  ]);
  expect(shown.sort()).toEqual(waits.sort());

  const { pairs = [] } = cliJson(["messages", ...args]).tables;
  const senders = pairs.map(({ sender }) => sender);
  const among = args.includes("--ranks") ? pairs.filter(({ receiver }) => senders.includes(receiver)) : pairs;
  const [messages, bytes] = ["messages", "bytes"].map((name) => sum(among.map((pair) => pair[name])));
  const text = await lane(page, "Messages").innerText();
  expect(text).toContain(messages > 0 ? `${plural(messages, "message")}, ${formatBytes(bytes)}` : "no point-to-point");
  if (among.length < pairs.length)
    expect(text).toContain(`${formatCount(sum(pairs.map((pair) => pair.messages)) - messages)} to other ranks`);
}

describe.runIf(needs("chromium"))("the viewer's panels", { timeout: 300_000 }, () => {
  const open = useBrowser("chromium");
  const view = async (args, hash = "") => {
    const opened = await open(new URL(hash, (await startViewer(...args)).address));
    await opened.page.getByRole("table", { name: "Functions" }).waitFor();
    await settled(opened.page);
    return opened;
  };
  const agrees = async (args, isTrace = true) => {
    const { page, faults } = await view(args, "#grouped=false&from=0&to=1e8");
    await expectAccount(page, args);
    await expectProfile(page, args);
    if (isTrace) await expectCommunication(page, args);
    expect(faults).toEqual([]);
    return page;
  };

  test("agree with the commands on a trace", () => agrees([sample]));

  describe.runIf(needs("shared"))("agree with the commands", () => {
    test("on a threaded trace", () => agrees([shared("recorded/hybrid-2")]));

    test("on a GPU trace, whose idle streams and counters spend no time", async () => {
      const page = await agrees([shared("corpus/otf2/mi300-hip")]);
      await button(page, "Functions").click();
      await shows(page.getByRole("row", { name: "(outside)" }), "16.4 ms");
    });

    test("on ranks that wait for each other on their devices, whose streams are in sight", async () => {
      const page = await agrees([shared("faults/gpu/straggler")]);
      await shows(page.getByRole("table", { name: "Wait states" }), "90.0 ms");
      expect(await page.locator(".gutter").getByText("stream 20").count()).toBe(4);
      await firstFinding(page).click();
      await button(page, "Replay with the fix").click();
      await shows(page.locator(".difference"), "ends 22.5 ms");
    });

    test("on a flat profile, whose inclusive times overlap", async () => {
      const page = await agrees([shared("corpus/tau/s3d-bluegene")], false);
      await shows(page.getByRole("table", { name: "Call tree" }).getByRole("row", { name: /^RHSF / }), "2970 s");
      await button(page, "Analyses").click();
      await button(page, /^Waits needs a trace/).click();
      await shows(page.locator("article"), "rankscope record");
    });

    test("on some steps of some ranks, which are the only rows", async () => {
      const page = await agrees([shared("recorded/amr-8"), "--steps", "3-5", "--ranks", "1,2,5"]);
      expect(await page.locator(".gutter button").allInnerTexts()).toEqual(["Rank 1", "Rank 2", "Rank 5"]);
      expect(await range(page)).toContain("ranks 1, 2 and 5, counting only steps 3–5");
    });
  });

  test("show a fixed run that ends earlier by the predicted gain, and want a unit for a latency", async () => {
    const { page } = await view([sample]);
    await firstFinding(page).click();
    await button(page, "Replay with the fix").click();
    await settled(page);
    await button(page, "Reset").click();
    await button(page, /^Predicted/).click();
    await settled(page);
    const [{ gainSeconds }] = cliJson(["summary", sample]).findings;
    const seconds = cliJson(["ideal", sample]).tables.efficiency[0].seconds - gainSeconds;
    await shows(page.locator(".difference"), `ends ${formatSeconds(gainSeconds)}`);
    expect(await range(page)).toContain(formatSeconds(seconds));
    // Of the recorded 344 ms in MPI, each of the eight ranks loses the gain.
    const [, milliseconds] = (await rowsOf(page, "Functions")).find(({ name }) => name === "MPI").cells;
    expect(Math.abs(Number.parseFloat(milliseconds) - (344 - 8000 * gainSeconds))).toBeLessThan(8);

    await page.getByLabel("Compare with").selectOption("predicted");
    await page.getByLabel("Latency").fill("4");
    await page.keyboard.press("Enter");
    await shows(page.getByRole("alert"), 'The latency "4" needs a unit');
  });

  test("tell the message whose arrow the pointer is on", async () => {
    const { messages } = cliJson(["messages", sample, "--each", "--table", "messages"]).tables;
    const { sender, receiver, sendSeconds, receiveSeconds, seconds, bytes, tag } = messages[703];
    const [from, to] = [sendSeconds - seconds, receiveSeconds + seconds];
    const { page } = await view([sample], `#from=${from}&to=${to}`);
    const { x, y, width, height } = await page.locator(".plot canvas").boundingBox();
    // A quarter of the way along it.
    const row = sender + (receiver - sender) / 4 + 0.5;
    await page.mouse.move(x + (width * 1.25) / 3, y + (height * row) / 8);
    await shows(page.getByRole("tooltip"), `Message from rank ${sender} to rank ${receiver}`);
    const text = await page.getByRole("tooltip").innerText();
    expect(text).toContain(`${formatBytes(bytes)}, tag ${tag}\n${formatSeconds(seconds)}, from`);
  });

  test("compare dropped runs from before to after, name both, and swap them", async () => {
    const [before, after] = ["before.tgz", "after.zip"].map((name) => path.join(temporaryFolder(), name));
    execFileSync("tar", ["-czf", before, "-C", sample, "."]);
    execFileSync("python3", ["-m", "zipfile", "-c", after, fixedSample]);
    const { page } = await open(await staticViewer());
    await drop(page, after, before);
    await button(page, "Analyses").click();
    await button(page, /^Compare/).click();
    const names = () => page.locator(".pair option:checked").allTextContents();
    const verdictOf = (...runs) =>
      cli(["compare", ...runs])
        .stdout.replace(/\s+/g, " ")
        .slice(0, 40);
    await shows(page.locator(".verdict"), verdictOf(before, after));
    expect(await names()).toEqual(["before.tgz", "after.zip"]);
    await button(page, "Swap").click();
    await shows(page.locator(".verdict"), verdictOf(after, before));
    expect(await names()).toEqual(["after.zip", "before.tgz"]);
  });
});
