// Gets the recorder's variables through a launcher to the ranks, beside whatever the user passes on.
import fs from "node:fs";
import path from "node:path";
import { environmentOf } from "./folder.js";
import type { Launch } from "./launch.js";
import { findProgram, runTool } from "./programs.js";

type Prefixes = Readonly<Record<string, string>>;

const LIST = "mca_base_env_list";
const joined = (...parts: readonly (string | undefined)[]): string => parts.filter(Boolean).join(":");

/** A word that sets one of the lists, as after -x, env or --export, must keep the recorder in front. */
function stacked(words: readonly string[], prefixes: Prefixes): string[] {
  const assignment = new RegExp(`(?<=^|[,;]|^--\\w+=)(${Object.keys(prefixes).join("|")})=([^,;]*)`, "g");
  return words.map((word, at) =>
    /^--?g?env$/.test(words[at - 2] ?? "") && Object.hasOwn(prefixes, words[at - 1])
      ? joined(prefixes[words[at - 1]], word)
      : word.replace(assignment, (_, name: string, value: string) => `${name}=${joined(prefixes[name], value)}`),
  );
}

/** Slurm passes on all variables, or else only those in a list. */
function slurmExport(list: string, names: readonly string[]): string {
  const items = list.split(",");
  if (items.some((item) => /^all$/i.test(item))) return list;
  const isSet = (name: string): boolean => items.some((item) => item.startsWith(`${name}=`));
  return [...items.filter((item) => !/^(none|nil|)$/i.test(item)), ...names.filter((name) => !isSet(name))].join();
}

function throughSlurm({ command, env }: Launch, names: readonly string[]): Launch {
  const srun = command.findIndex((word) => path.basename(word) === "srun");
  const lists = ["SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"].flatMap((name) =>
    env[name] ? [[name, slurmExport(env[name], names)]] : [],
  );
  const words = command.map((word, at) => {
    if (srun < 0 || at <= srun) return word;
    if (command[at - 1] === "--export") return slurmExport(word, names);
    return word.replace(/(?<=^--export=).*/, (list) => slurmExport(list, names));
  });
  return { command: words, env: { ...env, ...Object.fromEntries(lists) } };
}

async function isOpenMpiLauncher(word: string): Promise<boolean> {
  if (!/^(mpirun|mpiexec|orterun|prterun)(\.\w+)?$/.test(path.basename(word))) return false;
  return /Open MPI|OpenRTE|PRRTE/.test((await runTool(word, ["--version"])).stdout);
}

/** Open MPI's own list of variables to pass on, from the environment or from any of its parameter files. */
async function configuredList(launcher: string): Promise<{ list: string; delimiter: string }> {
  const info = findProgram(path.join(path.dirname(findProgram(launcher) ?? ""), "ompi_info")) ?? "ompi_info";
  const { stdout } = await runTool(info, ["--param", "mca", "base", "--level", "9", "--parsable"]);
  const setting = (name: string): string | undefined =>
    process.env[`OMPI_MCA_${name}`] ?? new RegExp(`:${name}:value:"?(.*?)"?$`, "m").exec(stdout)?.[1];
  return { list: setting(LIST) ?? "", delimiter: setting(`${LIST}_delimiter`) || ";" };
}

/** Open MPI has to be told which variables go to other nodes: with -x, which it refuses beside a list. */
async function throughOpenMpi({ command, env }: Launch, names: readonly string[], prefixes: Prefixes, raw: string) {
  let launcher = -1;
  for (let at = 0; at < command.length && launcher < 0; at++) if (await isOpenMpiLauncher(command[at])) launcher = at;
  if (launcher < 0) return { command, env };
  const { list, delimiter } = await configuredList(command[launcher]);
  // The user's own value of a variable comes later, and wins.
  const extended = (given: string): string => [...names, given].join(delimiter);
  const listAt = command.indexOf(LIST) + 1;
  if (listAt > 0) return { command: command.with(listAt, extended(command[listAt])), env };
  if (list) return { command, env: { ...env, [`OMPI_MCA_${LIST}`]: extended(stacked([list], prefixes)[0]) } };

  const exports = (words: readonly string[]): string[] =>
    names.flatMap((name) =>
      words.some((word, at) => words[at - 1] === "-x" && word.startsWith(`${name}=`)) ? [] : ["-x", name],
    );
  const fileAt = command.findIndex((word, at) => at > launcher && /^--?app$/.test(word)) + 1;
  if (fileAt > 0 && fs.existsSync(command[fileAt] ?? "") && /^\s*-/m.test(fs.readFileSync(command[fileAt], "utf8"))) {
    const copy = path.resolve(raw, "appfile");
    const lines = fs.readFileSync(command[fileAt], "utf8").replace(/^[ \t]*(?!#|\/\/)\S.*/gm, (line) => {
      const words = stacked(line.trim().split(/\s+/), prefixes);
      return [...exports(words), ...words].join(" ");
    });
    fs.writeFileSync(copy, lines);
    return { command: command.with(fileAt, copy), env };
  }
  const words = command.flatMap((word, at) => {
    if (at !== launcher && !(at > launcher && word === ":")) return word;
    const end = command.indexOf(":", at + 1);
    return [word, ...exports(command.slice(at, end < 0 ? undefined : end))];
  });
  return { command: words, env };
}

/** The command with the recorder in its environment. */
export async function withRecorder(command: readonly string[], raw: string): Promise<Launch> {
  const { recording, prefixes } = environmentOf(raw);
  const env: NodeJS.ProcessEnv = { ...process.env, RANKSCOPE_RECORDING: recording };
  for (const [name, value] of Object.entries(prefixes)) env[name] = joined(value, env[name]);
  const names = ["RANKSCOPE_RECORDING", ...Object.keys(prefixes)];
  return throughOpenMpi(throughSlurm({ command: stacked(command, prefixes), env }, names), names, prefixes, raw);
}
