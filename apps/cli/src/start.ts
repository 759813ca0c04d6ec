import { freeAddressSpace, SMALL_MEMORY_FLAGS } from "@rankscope/engine/node";

const missing = SMALL_MEMORY_FLAGS.filter((flag) => !process.execArgv.includes(flag));
if (missing.length > 0 && Number.isFinite(freeAddressSpace())) {
  const { runInPlace } = await import("@rankscope/record/node");
  process.exitCode = await runInPlace([process.execPath, ...missing, ...process.execArgv, ...process.argv.slice(1)]);
} else await (await import("./cli.js")).main(process.argv.slice(2));
