/**
 * `void grid::Send(grid *, int) const` becomes `grid::Send`. A name that is no C or C++ signature stays as it is.
 * Unlike `shortName`, it keeps template arguments.
 */
export function withoutSignature(name: string): string {
  const withAt = name.indexOf(" [with ");
  const text = (withAt < 0 ? name : name.slice(0, withAt)).replace(/\)( const| volatile| &&?| noexcept){1,4}$/, ")");
  if (!text.endsWith(")")) return name;
  let end = text.length - 1;
  for (let depth = 1; depth > 0 && end > 0; ) {
    end--;
    depth += Number(text[end] === ")") - Number(text[end] === "(");
  }
  if (end === 0 || text[end - 1] === " ") return name;
  // An operator's own brackets and spaces must not be taken for a template's or a return type's.
  const operatorAt = /\boperator\b[^:]{0,80}$/.exec(text.slice(0, end))?.index;
  let start = operatorAt ?? end;
  for (let depth = 0; start > 0 && (depth > 0 || !" *&".includes(text[start - 1])); start--) {
    depth += Number(">)}".includes(text[start - 1])) - Number("<({".includes(text[start - 1]));
  }
  return text.slice(start, end) || name;
}

/**
 * What is left of a function's name without what depends on the tool or compiler: a C++ signature, letter case and
 * Fortran's trailing underscore. It is for pairing the regions of two runs whose names differ; overloads share one.
 */
export function comparableName(name: string): string {
  return withoutSignature(name)
    .toLowerCase()
    .replace(/(?<=[a-z0-9])_{1,2}$/, "");
}
