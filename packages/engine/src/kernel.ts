import { InputError } from "@rankscope/core";

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** A new instance of a kernel that scripts/kernels.mjs built. `host` holds what its host.ts declares. */
export async function instantiate<Exports>(base64: string, host: WebAssembly.ModuleImports): Promise<Exports> {
  const compiled =
    modules.get(base64) ?? WebAssembly.compile(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));
  modules.set(base64, compiled);
  try {
    return (await WebAssembly.instantiate(await compiled, { host })).exports as Exports;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new InputError(
      'There is no address space left for WebAssembly. Under "ulimit -v", start Node 20.15 or later with --disable-wasm-trap-handler.',
    );
  }
}
