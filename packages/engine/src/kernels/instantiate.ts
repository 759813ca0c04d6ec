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
