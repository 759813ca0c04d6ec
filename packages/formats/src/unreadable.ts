import { InputError, type Reader } from "@rankscope/core";
import { shellWord } from "@rankscope/core/internal";
import { textAt } from "./bytes/content.js";
import { textOf } from "./bytes/text.js";
import { isSqlite, namesTable } from "./nsight/layout.js";
import { Marker } from "./otf2/records.js";

const RECORD = "Record the run again with `rankscope record -- mpirun …`, which needs no rebuild";
/** An index file `NAME.stf`, with parts such as `NAME.stf.pr.0` and `NAME.stf.dcl` unless it is a single file. */
const STF_FILE = /\.stf(\.(pr|msg|cop|dcl|frm|gop|sts|cache|ctr|fio)(\.\w+)*)?$/i;
/** xz, Zstandard, 7-Zip and bzip2. */
const PACKED = ["\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "BZh91AY"];

/** 6567223 in 64 bits, in both byte orders. */
const DARSHAN_MAGIC = ["75d\0\0\0\0\0", "\0\0\0\0\0d57"];

function unreadable(
  name: string,
  description: string,
  advice: string | ((path: string) => string),
  recognise: Reader["recognise"],
): Reader {
  const read = (path: string): Promise<never> =>
    Promise.reject(
      new InputError(`${path}: this is ${description}. ${typeof advice === "string" ? advice : advice(path)}.`),
    );
  return { name, description, kind: "unreadable", recognise, read };
}

/** What people bring in good faith, and can only be given advice about. */
export const unreadableFormats: readonly Reader[] = [
  {
    ...unreadable(
      "stf",
      "a trace in Intel's STF format, which is undocumented and cannot be read",
      `${RECORD}, or as OTF2 with Score-P (SCOREP_ENABLE_TRACING=true)`,
      ({ path }) => STF_FILE.test(path),
    ),
    runOf: (file) => file.replace(STF_FILE, (suffix) => suffix.slice(0, 4)),
  },
  unreadable(
    "packed",
    "packed with xz, Zstandard, 7-Zip or bzip2, and only gzip and zip are opened",
    "Unpack it (`tar xf FILE` for a tar archive), and give the result",
    ({ head }) => PACKED.some((magic) => textAt(head, 0, magic.length) === magic),
  ),
  unreadable(
    "cali",
    "Caliper's own format, which cannot be read",
    `${RECORD}, or convert an event trace to Chrome JSON with Caliper's cali2traceevent.py`,
    ({ head }) => textAt(head, 0, 6) === "__rec=",
  ),
  unreadable(
    "cali-json",
    "a Caliper profile in json-split form, which cannot be read",
    `${RECORD}, or convert an event trace to Chrome JSON with Caliper's cali2traceevent.py`,
    async ({ head, tail }) =>
      /^\{\s*"data"\s*:\s*\[/.test(textAt(head, 0, 80)) && /"(column_metadata|label)"\s*:/.test(textOf(await tail())),
  ),
  unreadable(
    "darshan",
    "a Darshan log, which has totals of file I/O and no calls, and cannot be read",
    `${RECORD}. "rankscope io" then shows its file I/O through MPI`,
    ({ head }) => /^\d\.\d\d\0/.test(textAt(head, 0, 5)) && DARSHAN_MAGIC.includes(textAt(head, 8, 8)),
  ),
  unreadable(
    "hpctoolkit",
    "a measurement or database of HPCToolkit, which cannot be read",
    `${RECORD}. With --sample it also finds the functions that take the time`,
    ({ head }) => /^(HPCTOOLKIT|HPCRUN-|HPCPROF-)|<HPCToolkitExperiment\b/.test(textAt(head, 0, 200)),
  ),
  unreadable(
    "nsys-rep",
    "a report of Nsight Systems, whose format is undocumented",
    (path) => `Convert it with \`nsys export --type sqlite ${shellWord(path)}\`, and give the .sqlite file`,
    ({ head }) => textAt(head, 0, 28) === "NVIDIA Tegra Profiler Report",
  ),
  unreadable(
    "rocprofv3-json",
    "the JSON of rocprofv3, which cannot be read",
    "Run rocprofv3 again with `--output-format otf2`, and give the .otf2 file",
    ({ head }) => /^\s*\{\s*"rocprofiler-sdk-tool"/.test(textAt(head, 0, 80)),
  ),
  unreadable(
    "rocpd",
    "a rocpd database of rocprofv3, which cannot be read",
    (path) => `Convert it with \`rocpd convert -i ${shellWord(path)} --output-format otf2\`, and give the .otf2 file`,
    ({ head }) => isSqlite(head) && namesTable(head, /rocpd_/),
  ),
  unreadable(
    "perfetto",
    "a trace in Perfetto's binary format, which cannot be read",
    (path) => `Convert it with Perfetto's \`traceconv json ${shellWord(path)} trace.json\`, and give trace.json`,
    // A protocol buffer has no signature, but this one begins with its first field.
    ({ path, head }) => head[0] === 0x0a && /\.(pftrace|perfetto[-_]trace|proto)$/.test(path) && head.includes(0),
  ),
  unreadable(
    "git-lfs",
    "only Git LFS's pointer to the file",
    "Fetch the file itself with `git lfs pull`",
    ({ head }) => textAt(head, 0, 23) === "version https://git-lfs",
  ),
  unreadable(
    "otf2-part",
    "only a part of an OTF2 trace",
    "Give its .otf2 file, or the folder that holds that. If there is none, the run ended before it was written",
    ({ path, head }) => /\.(evt|def)$/.test(path) && head[0] === Marker.ChunkHeader,
  ),
  unreadable("ipm", "an IPM profile, which cannot be read", RECORD, ({ head }) =>
    textAt(head, 0, 200).includes("<ipm_job_profile"),
  ),
  unreadable(
    "tau-trace",
    "part of a trace in TAU's own format, which cannot be read",
    "Run again with TAU_TRACE=1 and TAU_TRACE_FORMAT=otf2",
    ({ path }) => /(^|\/)(tautrace(\.\d+){3}\.trc|tau\.(trc|edf)|events\.\d+\.edf)$/.test(path),
  ),
  unreadable(
    "mpits",
    "part of an Extrae trace that has not been merged",
    "Merge it with `mpi2prv -f TRACE.mpits -o trace.prv`, and give trace.prv",
    ({ path }) => /\.mpits?$/.test(path),
  ),
  unreadable(
    "pcf",
    "only the labels of a Paraver trace",
    "Give the .prv file, or copy that again if it is missing or empty",
    ({ path }) => /\.(pcf|row)$/i.test(path),
  ),
];
