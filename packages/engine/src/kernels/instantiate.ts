import { InputError } from "@rankscope/core";

const PAGE_BYTES = 64 << 10;

const modules = new Map<string, WebAssembly.Module>();

function withAddressSpace<T>(create: () => T): T {
  try {
    return create();
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new InputError(
      'There is no address space left for WebAssembly. Under "ulimit -v", start Node 20.15 or later with --disable-wasm-trap-handler.',
    );
  }
}

/** Memory that may grow reserves gigabytes of address space, even where `ulimit -v` leaves few. */
export function createMemory(bytes: number, mayGrow: boolean): WebAssembly.Memory {
  const initial = Math.ceil(bytes / PAGE_BYTES);
  return withAddressSpace(() => new WebAssembly.Memory({ initial, maximum: mayGrow ? undefined : initial }));
}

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
