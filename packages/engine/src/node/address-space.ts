import fs from "node:fs";

/** Without these Node reserves 10 GiB of address space for each WebAssembly memory. They cannot be set from inside. */
export const SMALL_MEMORY_FLAGS: readonly string[] = ["--disable-wasm-trap-handler"].filter((flag) =>
  process.allowedNodeEnvironmentFlags.has(flag),
);

/** The bytes of address space that `ulimit -v` leaves this process. Only Linux enforces that limit. */
export function freeAddressSpace(): number {
  const field = (file: string, pattern: RegExp): number =>
    Number(fs.existsSync(file) ? pattern.exec(fs.readFileSync(file, "utf8"))?.[1] : undefined);
  const limit = field("/proc/self/limits", /^Max address space +(\d+)/m);
  return limit ? Math.max(0, limit - field("/proc/self/status", /^VmSize:\s+(\d+)/m) * 1024) : Number.POSITIVE_INFINITY;
}
