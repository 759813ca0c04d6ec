import { InputError, type Reader } from "@rankscope/core";

/** An index file `NAME.stf`, with parts such as `NAME.stf.pr.0` and `NAME.stf.dcl` unless it is a single file. */
const STF_FILE = /\.stf(\.(pr|msg|cop|dcl|frm|gop|sts|cache|ctr|fio)(\.\w+)*)?$/i;

/** Intel's structured trace format is undocumented, so it is told by its names, and refused with advice. */
export const stfReader: Reader = {
  name: "stf",
  description: "Intel Trace Collector's STF (recognised, but not readable)",
  // The last choice in a folder, so that whatever can be read beside it is.
  kind: "counters",
  recognise: ({ path }) => STF_FILE.test(path),
  runOf: (file) => file.replace(STF_FILE, (suffix) => suffix.slice(0, 4)),
  async read(path) {
    throw new InputError(
      `${path}: this is a trace in Intel's STF format, which is undocumented and cannot be read. Record the run again ` +
        "with `rankscope record -- mpirun …`, which needs no rebuild, or as OTF2 with Score-P (SCOREP_ENABLE_TRACING=true).",
    );
  },
};
