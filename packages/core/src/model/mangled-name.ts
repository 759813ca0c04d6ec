/**
 * The name in a C++ symbol as the Itanium ABI mangles it: `_ZN4grid4stepEPfi` is `grid::step`. Tracers leave those of
 * GPU kernels so. Parameters and template arguments are not read. Any other text is returned as it is.
 */
export function demangledName(symbol: string): string {
  const start = /^_Z(N[rVK]*)?L?(?=\d)/.exec(symbol);
  if (!start) return symbol;
  const isNested = start[1] !== undefined;
  const parts: string[] = [];
  let rest = symbol.slice(start[0].length);
  do {
    const [digits] = /^\d+/.exec(rest) ?? [];
    if (!digits) break;
    const end = digits.length + Number(digits);
    if (end > rest.length) return symbol;
    parts.push(rest.slice(digits.length, end));
    rest = rest.slice(end);
  } while (isNested);
  if (isNested && /^[CD]\d/.test(rest)) parts.push(`${rest[0] === "D" ? "~" : ""}${parts.at(-1)}`);
  // An operator, say, would pass for its class.
  else if (isNested && !/^[EI]/.test(rest)) return symbol;
  return parts.filter((part) => !part.startsWith("_GLOBAL__N")).join("::") + (rest.startsWith("I") ? "<…>" : "");
}
