import { expect, test } from "vitest";
import { openFiles } from "./profiles/testing.js";

const TRACE = { "run/app.stf": "\x01", "run/app.stf.pr.0": "\x01", "run/app.stf.msg.anc": "\x01" };

test.each(["run", "run/app.stf", "run/app.stf.pr.0"])(
  "%s is refused with the way to a readable trace",
  async (path) => {
    await expect(openFiles(TRACE, path)).rejects.toThrow(/^run\/app\.stf: .*Intel's STF.*rankscope record/);
  },
);

test("a profile beside it is opened instead", async () => {
  const run = await openFiles({ ...TRACE, "run/profile.0.0.0": '1 templated_functions\n"main" 1 0 5 5 0\n' }, "run");
  expect(run.format).toBe("tau");
});

test.each([
  [{ "a.tar.xz": Uint8Array.of(0xfd, 0x37, 0x7a, 0x58, 0x5a, 0) }, /a\.tar\.xz: .*Unpack it/],
  [{ "1.cali": "__rec=node,id=12\n", "2.cali": "__rec=node,id=12\n" }, /1\.cali: .*Caliper/],
  [{ "p.json": '{"data": [[1, 0]], "columns": ["time", "path"], "column_metadata": []}' }, /json-split/],
  [{ "profile.cubex": "version https://git-lfs.github.com/spec/v1\nsize 12\n" }, /git lfs pull/],
  [{ "traces/0.evt": "\x03B\x01" }, /event files of an OTF2 trace.*traces\.otf2/],
  [{ "traces.def": "\x03B\x01" }, /traces\.def: .*its \.otf2 file/],
  [{ "job.xml": '<?xml version="1.0"?>\n<ipm_job_profile>' }, /IPM/],
  [{ "tautrace.0.0.0.trc": "\x01", "events.0.edf": "3 dynamic_trace_events" }, /TAU_TRACE_FORMAT=otf2/],
  [{ "TRACE.mpits": "set-0/TRACE@n1.mpit named" }, /mpi2prv/],
  [{ "job.darshan": "3.41\0\0\0\x0075d\0\0\0\0\0" }, /Darshan log.*rankscope record/],
  [{ "meta.db": "HPCTOOLKITmeta\x04\0" }, /HPCToolkit/],
  [{ "my run.nsys-rep": "NVIDIA Tegra Profiler Report 1.\n" }, /`nsys export --type sqlite 'my run.nsys-rep'`/],
  [{ "1_results.json": '{"rocprofiler-sdk-tool":[{"metadata":{}}]}' }, /rocprofv3.*--output-format otf2/],
  [{ "1_results.db": "SQLite format 3\0 CREATE TABLE rocpd_string" }, /rocpd convert -i 1_results.db/],
  [{ "1_results.pftrace": "\n\x05\x08\0" }, /traceconv json 1_results.pftrace/],
  [{ "a.pcf": "STATES\n" }, /the \.prv file/],
])("another tool's files get advice (%#)", async (files, advice) => {
  await expect(openFiles(files)).rejects.toThrow(advice);
});
