import { freeAddressSpace } from "@rankscope/engine/node";

/** Without it Node reserves 10 GiB of address space for each WebAssembly memory. It cannot be set from inside. */
const FLAG = "--disable-wasm-trap-handler";

const canRestart = !process.execArgv.includes(FLAG) && process.allowedNodeEnvironmentFlags.has(FLAG);
if (canRestart && Number.isFinite(freeAddressSpace())) {
  const { runInPlace } = await import("@rankscope/record/node");
  process.exitCode = await runInPlace([process.execPath, FLAG, ...process.execArgv, ...process.argv.slice(1)]);
} else await (await import("./cli.js")).main(process.argv.slice(2));
