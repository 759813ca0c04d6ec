/** Users' text must not steer the terminal: control and direction characters are shown by their code. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

/** Breaks text into lines of at most `width`. `first` starts the first line, and as many spaces start the others. */
export function wrap(text: string, width: number, first = ""): string[] {
  const room = Math.max(1, width - first.length);
  const lines: string[] = [];
  // A number stays with its unit.
  for (const word of printable(text).split(/ (?![nµm]?s\b|[KMGT]iB\b|>)/)) {
    const last = lines.length - 1;
    if (last >= 0 && lines[last].length + 1 + word.length <= room) lines[last] += ` ${word}`;
    else for (let at = 0; at < word.length; at += room) lines.push(word.slice(at, at + room));
  }
  return lines.map((line, index) => (index === 0 ? first : " ".repeat(first.length)) + line);
}

export interface Styles {
  readonly bold: (text: string) => string;
  readonly dim: (text: string) => string;
}

export function styles(color: boolean): Styles {
  const style = (code: number) => (text: string) => (color ? `\x1b[${code}m${text}\x1b[0m` : text);
  return { bold: style(1), dim: style(2) };
}
