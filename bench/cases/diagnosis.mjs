// The analyses of a generated trace, beside the reference C library reading it.
import { besideC, rankscope, trace } from "../measure.mjs";

const withFewFiles = (command) => ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", ...command];

export default async function diagnosis() {
  const each = (anchor, ...commands) =>
    Object.fromEntries(commands.map((command) => [command, rankscope(...command.split(" "), anchor)]));
  const [usual, long, wide] = ["usual", "long", "wide"].map(trace);
  besideC("usual", usual, each(usual, "profile", "waits", "causes", "summary"));
  const predict = "predict --bandwidth 10Gb/s";
  besideC("long", long, each(long, "profile", "waits", "summary", "summary --jobs 1", predict));
  besideC("wide, 256 open files", wide, { summary: withFewFiles(rankscope("summary", wide)) });
}
