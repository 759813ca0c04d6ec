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

interface Compiled {
  readonly module: WebAssembly.Module;
  /** A stand-in for each function that it imports. A module has several kernels, and a host answers only its own. */
  readonly unasked: WebAssembly.ModuleImports;
}

const compiled = new Map<string, Compiled>();

function compile(base64: string): Compiled {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const module = new WebAssembly.Module(bytes);
  return {
    module,
    unasked: Object.fromEntries(WebAssembly.Module.imports(module).map(({ name }) => [name, () => undefined])),
  };
}

/** A new instance of a kernel that scripts/kernels.mjs built. `host` holds what it asks of those in its host.ts. */
export function instantiate<Exports>(
  base64: string,
  memory: WebAssembly.Memory,
  host: WebAssembly.ModuleImports,
): Exports {
  const { module, unasked } = compiled.get(base64) ?? compile(base64);
  compiled.set(base64, { module, unasked });
  return new WebAssembly.Instance(module, { env: { memory }, host: { ...unasked, ...host } }).exports as Exports;
}
