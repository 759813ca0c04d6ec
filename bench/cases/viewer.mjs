// The viewer in Chromium, beside `summary`: the time to its first picture, and from a key to the next.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chromium } from "playwright-core";
import { median, printTable, rankscope, runOnce, trace } from "../measure.mjs";

const ROUNDS = Number(process.env.RANKSCOPE_BENCH_ROUNDS ?? 1);
/** Zoom steps from the whole run down to a few calls. */
const DEPTHS = { long: 24, wide: 8 };

/** In and out again, with a pan at every scale. No window comes twice. */
const keysTo = (depth) => [
  ...Array(depth).fill(["+", "ArrowRight"]).flat(),
  ...Array(depth - 2)
    .fill(["ArrowLeft", "-"])
    .flat(),
];

/** Runs in the page: the milliseconds from a key to the frame that shows the server's answer. */
function press(key) {
  const lane = document.querySelector(".lane");
  return new Promise((resolve) => {
    const start = performance.now();
    const observer = new MutationObserver(() => {
      if (lane.getAttribute("aria-busy") === "true") return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - start));
    });
    observer.observe(lane, { attributeFilter: ["aria-busy"] });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
}

/** Runs in the page: asks for one prediction after another, until the server is gone. */
function keepAnalysing() {
  const address = `./${new URLSearchParams(location.search).get("token")}/api/lane`;
  const predict = (microseconds) => {
    const body = JSON.stringify({ lane: { run: 0, replay: { latency: `${microseconds}us` } } });
    fetch(address, { method: "POST", body }).then(
      () => predict(microseconds + 1),
      () => undefined,
    );
  };
  predict(1);
}

async function moveAround(page, name) {
  await page.keyboard.press("0");
  const moves = [];
  for (const key of keysTo(DEPTHS[name])) {
    // A person's pace, at which the linked views are asked for too.
    await page.waitForTimeout(150);
    moves.push(await page.evaluate(press, key));
  }
  return moves;
}

async function explore(browser, name) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 1000 } });
  const [program, ...args] = rankscope("view", trace(name));
  const start = performance.now();
  const server = spawn(program, args, { stdio: ["ignore", "pipe", "ignore"] });
  try {
    const [address] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    await page.goto(String(address).trim());
    await page.locator(".lane[aria-busy=false] canvas").waitFor({ timeout: 0 });
    const firstSeconds = (performance.now() - start) / 1000;
    await page.locator(".finding").first().waitFor({ timeout: 0 });
    const findingsSeconds = (performance.now() - start) / 1000;
    const moves = await moveAround(page, name);
    await page.evaluate(keepAnalysing);
    const busyMoves = await moveAround(page, name);
    return { firstSeconds, findingsSeconds, moves, busyMoves };
  } finally {
    server.kill();
    await page.close();
  }
}

async function viewerRow(browser, name) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push({ ...runOnce(rankscope("summary", trace(name))), ...(await explore(browser, name)) });
  const [summary, first, findings] = ["seconds", "firstSeconds", "findingsSeconds"].map((figure) =>
    median(rounds.map((round) => round[figure])),
  );
  const percentile = (share, kind = "moves") => {
    const moves = rounds.flatMap((round) => round[kind]).sort((a, b) => a - b);
    return `${moves[Math.ceil(share * moves.length) - 1].toFixed(0)} ms`;
  };
  const times = [summary, first, findings].map((seconds) => `${seconds.toFixed(1)} s`);
  return [
    name,
    ...times.slice(0, 2),
    (first / summary).toFixed(2),
    times[2],
    percentile(0.5),
    percentile(0.95),
    percentile(0.95, "busyMoves"),
  ];
}

export default async function viewer() {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  const rows = [];
  try {
    for (const name of Object.keys(DEPTHS)) rows.push(await viewerRow(browser, name));
  } finally {
    await browser.close();
  }
  printTable(
    [
      "Trace",
      "`summary`",
      "First picture",
      "Against `summary`",
      "Findings",
      "Zoom or pan, median",
      "95th percentile",
      "During an analysis",
    ],
    rows,
  );
}
