import fs from "node:fs";
import path from "node:path";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { nodeHost } from "@rankscope/engine/node";
import { describe, expect, test } from "vitest";
import { needs, temporaryFolder } from "../../../../test/support.js";
import { RecordKind } from "../raw/format.js";
import { recordPlugin } from "./index.js";

/** A recording in `folder` with one address whose name has to be looked up. */
function recordingIn(folder) {
  const program = fs.realpathSync("/bin/sh");
  const { size, mtimeMs } = fs.statSync(program);
  const object = `object 0 ff 0 ${size} ${Math.floor(mtimeMs / 1000)} ${program}`;
  return {
    [`${folder}/trace.json`]: '{"format":"rankscope-raw","version":1,"level":"callpath","calls":[]}',
    [`${folder}/ranks/0.defs`]: `rank 0 1 0\n${object}\nsite frame 0 10\n`,
    [`${folder}/ranks/0.status`]: "finalized\nend\n",
    [`${folder}/ranks/0.0.events`]: Uint8Array.of(RecordKind.ON, 0),
  };
}

describe.runIf(needs("nm", "addr2line"))("names that were looked up", () => {
  test("are kept with a recording on the disk", async () => {
    const folder = temporaryFolder();
    fs.mkdirSync(path.join(folder, "ranks"));
    for (const [file, content] of Object.entries(recordingIn(folder))) fs.writeFileSync(file, content);
    await readRun(folder, { host: nodeHost({ jobs: 1 }), plugins: [recordPlugin] });
    expect(fs.readdirSync(folder).sort()).toEqual(["names.json", "ranks", "trace.json"]);
  });

  test("are not written to the disk for a recording in memory", async () => {
    const folder = temporaryFolder();
    const run = await readRun(`${folder}/trace.json`, {
      host: memoryHost(recordingIn(folder)),
      plugins: [recordPlugin],
    });
    expect(run.warnings).toEqual([]);
    expect(fs.readdirSync(folder)).toEqual([]);
  });
});
