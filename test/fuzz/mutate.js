// Changes files as disks, editors and buggy writers do.

const NUMBERS = "0 1 -1 2 7 0.5 -0 1e-320 1e30 1e308 1e999 nan inf 255 65536 2147483648 4294967296 9007199254740993"
  .split(" ")
  .concat("9".repeat(400), "");
const WORDS = ["__proto__", "constructor", "toString", "null", "[]", "{}", '""', "true", "\x1b[2J", " => ", "é"];
const BYTES = [0, 1, 2, 8, 10, 0x7f, 0x80, 0xfe, 0xff];

const splice = (text, at, length, inserted = "") => text.slice(0, at) + inserted + text.slice(at + length);

/** Each takes a file as Latin-1 text, and `below(n)`, which gives a random whole number. */
const ON_BYTES = [
  (text, below) => text.slice(0, below(text.length)),
  (text, below) => splice(text, below(text.length), 1 + below(16)),
  (text, below) => splice(text, below(text.length), 0, String.fromCharCode(below(256))),
  (text, below) => splice(text, below(text.length), 1, String.fromCharCode(BYTES[below(BYTES.length)])),
  (text, below) => {
    const at = below(text.length);
    return splice(text, at, 1, String.fromCharCode(text.charCodeAt(at) ^ (1 << below(8))));
  },
  (text, below) => {
    const length = 1 << below(6);
    return splice(text, below(text.length), length, ["\0", "\xff"][below(2)].repeat(length));
  },
  (text, below) => {
    const [from, length] = [below(text.length), 1 + below(64)];
    return splice(text, below(text.length), length * below(2), text.slice(from, from + length));
  },
];

/** Replaces one match of `pattern` by what `change` makes of it and of another match. */
const onMatch = (pattern, change) => (text, below) => {
  const matches = [...text.matchAll(pattern)];
  if (matches.length === 0) return text;
  const [one, other] = [matches[below(matches.length)], matches[below(matches.length)]];
  return splice(text, one.index, one[0].length, change(one[0], other[0], below));
};
const [NUMBER, WORD, LINE] = [/\d+(\.\d+)?/g, /"[^"\n]*"|[a-z_]\w*/gi, /.*\n/g];

const ON_TEXT = [
  onMatch(NUMBER, (_, __, below) => NUMBERS[below(NUMBERS.length)]),
  onMatch(NUMBER, (one, _, below) => `${Math.min(Number(one), 1e308) + below(5) - 2}`),
  onMatch(NUMBER, (_, other) => other),
  onMatch(WORD, (one, _, below) => one.replace(below(2) ? /[^"]+/ : /.+/, WORDS[below(WORDS.length)])),
  onMatch(WORD, (_, other) => other),
  onMatch(LINE, () => ""),
  onMatch(LINE, (one, other) => one + other),
  onMatch(LINE, (one, _, below) => one.repeat(2 + below(20))),
];

/** A copy of `files` with one to four changes, of which a rare one takes a file away. */
export function mutate(files, random) {
  const below = (limit) => Math.floor(random() * limit);
  const changed = { ...files };
  for (let left = 1 + below(2) * below(4); left > 0; left--) {
    // By the root of its size, so that small files get their turn and large ones more.
    const names = Object.keys(changed);
    const draws = names.map((name) => -Math.log(random()) / Math.sqrt(changed[name].length + 1));
    const name = names[draws.indexOf(Math.min(...draws))];
    const text = Buffer.from(changed[name]).toString("latin1");
    const changes = !text.includes("\0") && below(3) > 0 ? ON_TEXT : ON_BYTES;
    if (names.length > 1 && below(50) === 0) delete changed[name];
    else changed[name] = Buffer.from(changes[below(changes.length)](text, below), "latin1");
  }
  return changed;
}
