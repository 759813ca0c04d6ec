import { InputError } from "./errors.js";

const PAGE_BYTES = 64 << 10;

/** Under `ulimit -v`, a memory that may grow without bound takes all the address space that is left. So each has one. */
export function createMemory(bytes: number, maxBytes: number = bytes): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({
      initial: Math.ceil(bytes / PAGE_BYTES),
      maximum: Math.ceil(maxBytes / PAGE_BYTES),
    });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new InputError(
      'There is no address space left for WebAssembly. Under "ulimit -v", start Node 20.15 or later with --disable-wasm-trap-handler.',
    );
  }
}

const modules = new Map<string, WebAssembly.Module>();

/** A new instance of a kernel that scripts/kernels.mjs built. `host` holds what it asks of those in its host.ts. */
export function instantiate<Exports>(
  base64: string,
  memory: WebAssembly.Memory,
  host: WebAssembly.ModuleImports,
): Exports {
  const module =
    modules.get(base64) ?? new WebAssembly.Module(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
  modules.set(base64, module);
  const unasked = Object.fromEntries(WebAssembly.Module.imports(module).map(({ name }) => [name, () => undefined]));
  return new WebAssembly.Instance(module, { env: { memory }, host: { ...unasked, ...host } }).exports as Exports;
}
