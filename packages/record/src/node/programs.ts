import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The file that the shell would run for a word. */
export function findProgram(word: string): string | undefined {
  const folders = word.includes("/") ? ["."] : (process.env.PATH ?? "").split(":");
  return folders.map((folder) => path.resolve(folder, word)).find(isExecutable);
}

export interface ToolResult {
  readonly isOk: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a compiler or the like, whose failure is for the caller to judge. */
export function runTool(
  program: string,
  args: readonly string[],
  { input = "", cwd }: { input?: string; cwd?: string } = {},
): Promise<ToolResult> {
  const options = { cwd, maxBuffer: 1 << 29, env: { ...process.env, LC_ALL: "C" } };
  return new Promise((resolve) => {
    const child = execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ isOk: !error, stdout, stderr: stderr || (error?.message ?? "") }),
    );
    child.stdin?.on("error", () => undefined).end(input);
  });
}

/** The shared libraries that a file asks for. Undefined if it is no ELF file. */
export async function neededLibraries(file: string): Promise<string[] | undefined> {
  const { isOk, stdout } = await runTool("readelf", ["--dynamic", "--wide", file]);
  return isOk ? Array.from(stdout.matchAll(/\(NEEDED\).*\[(.+)\]/g), ([, name]) => name) : undefined;
}
