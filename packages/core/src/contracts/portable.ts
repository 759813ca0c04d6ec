/** The address of a function that another thread or process can load: plain data. */
export interface Portable<F> {
  readonly module: string;
  readonly name: string;
  /** Never set; it carries the function's type. */
  readonly signature?: F;
}

// On the global object, because a plugin may load its own copy of this package.
const REGISTRY = Symbol.for("rankscope.portable");
const globals = globalThis as { [REGISTRY]?: Map<string, unknown> };
globals[REGISTRY] ??= new Map();
const registry = globals[REGISTRY];

/**
 * Call this at a module's top level, with its `import.meta.url` and a name that no other package uses.
 * The function registers itself when the module loads, so it is found even after a bundler has renamed the exports.
 */
export function portable<F>(module: string, name: string, value: F): Portable<F> {
  registry.set(name, value);
  return { module, name };
}

export async function loadPortable<F>({ module, name }: Portable<F>): Promise<F> {
  if (!registry.has(name)) await import(/* @vite-ignore */ module);
  if (!registry.has(name)) throw new Error(`${module} does not define the portable function "${name}".`);
  return registry.get(name) as F;
}
