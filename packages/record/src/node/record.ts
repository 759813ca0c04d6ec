import fs from "node:fs";
import path from "node:path";
import { diskFiles, onFile } from "@rankscope/core/node";
import { whyUnrecorded } from "../raw/unrecorded.js";
import { buildLibrary, chooseCompiler } from "./build.js";
import { checkFolder, checkOptions, createFolder, environmentOf, hasRanks } from "./folder.js";
import { checkCommand, runToEnd } from "./launch.js";
import { foreseeObstacles } from "./obstacles.js";
import { withRecorder } from "./preload.js";

export interface Request {
  /** The flags of `rankscope record` in camel case, such as `{ level: "callpath", maxSize: "1GiB" }`. */
  readonly options?: object;
  /** Called if the recorder has to be compiled first. */
  readonly onBuild?: (compiler: string) => void;
}

export interface RecordRequest extends Request {
  /** A folder that is new or empty. */
  readonly output: string;
  readonly onWarning?: (message: string) => void;
}

export interface Recorded {
  readonly exitCode: number;
  /** The raw recording, or undefined if no rank was recorded. */
  readonly raw?: string;
  /** Why no rank was recorded, and what to do. */
  readonly cause?: string;
}

export async function record(command: readonly string[], request: RecordRequest): Promise<Recorded> {
  const { output, onBuild, onWarning } = request;
  const options = checkOptions(request.options);
  checkFolder(output);
  const compiler = chooseCompiler(options.mpicc, command[0]);
  checkCommand(command);
  const library = await buildLibrary(compiler, onBuild);
  for (const obstacle of await foreseeObstacles(command, library)) onWarning?.(obstacle);
  const existed = fs.existsSync(output);
  const raw = createFolder(output, options, library);
  const exitCode = await runToEnd(await withRecorder(command, raw), "inherit");
  if (fs.existsSync(raw) && hasRanks(raw)) return { exitCode, raw };
  const cause = await whyUnrecorded(raw, diskFiles);
  // The same command should work again once the cause is mended. What the program put there stays.
  fs.rmSync(raw, { recursive: true, force: true });
  if (!existed && fs.existsSync(output) && fs.readdirSync(output).length === 0) fs.rmdirSync(output);
  return { exitCode, cause };
}

const quoted = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

export async function prepare({ output, options: given, onBuild }: RecordRequest): Promise<string> {
  const options = checkOptions(given);
  checkFolder(output);
  const library = await buildLibrary(chooseCompiler(options.mpicc), onBuild);
  const { recording, prefixes } = environmentOf(createFolder(output, options, library));
  const script = [
    "#!/bin/sh",
    "# Records each run that it starts. It goes between the launcher and the program: srun record.sh ./app",
    `export RANKSCOPE_RECORDING=${quoted(recording)}`,
    ...Object.entries(prefixes).map(([name, value]) => `export ${name}=${quoted(value)}"\${${name}:+:$${name}}"`),
    'exec "$@"\n',
  ];
  const wrapper = path.resolve(output, "record.sh");
  onFile(wrapper, () => fs.writeFileSync(wrapper, script.join("\n"), { mode: 0o755 }));
  return wrapper;
}
