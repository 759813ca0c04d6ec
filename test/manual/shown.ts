const words = (text) => ` ${text.replace(/\s+/g, " ").trim()} `;

/** The pieces of shown output that were not printed, in whole words and in that order. "…" or an empty line parts them. */
export function missingFrom(printed, shown) {
  let rest = words(printed);
  return shown
    .split(/…|\n\n/)
    .map(words)
    .filter((piece) => {
      if (piece.trim() === "") return false;
      const at = rest.indexOf(piece);
      if (at >= 0) rest = rest.slice(at + piece.length - 1);
      return at < 0;
    })
    .map((piece) => piece.trim());
}
