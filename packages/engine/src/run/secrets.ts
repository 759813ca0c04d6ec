// A run's metadata holds its command line and, from some tools, its environment. Reports and written traces are made to
// be sent to others, so secrets are taken out as the run is opened.

const HIDDEN = "***";
const SECRET_WORDS =
  /pass(word|wd|phrase|code)|secret|credential|token(?!s|i[sz])|(api|access|private|licen[cs]e|account|auth|signing|encryption)[ _-]?key|authorization|cookie/i;
/** These are parts of other words too often to count unless they stand alone. */
const SHORT_WORDS = /(^|[^a-z])(pass|pw|key|auth|bearer|sig|signature|jwt)([^a-z]|$)|.pwd|^pwd$/;

function isSecretName(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  return !/^(OLD)?PWD$/.test(name) && (SECRET_WORDS.test(name) || SHORT_WORDS.test(words));
}

const QUOTED = `"[^"]*"|'[^']*'`;
/** Arguments are joined by blanks, so a value that holds one runs up to the next flag, setting or path. */
const WORDS = String.raw`\S+(?: +(?![-./]|[\w.-]{1,100}=)\S+)*`;
/** The name in `--name value`, `name=value`, `Name: value` and `"name": "value"`. */
const NAME = /(?<![\w.-])(?:(?<flag>--?[a-z][\w.-]{0,100})(?:=| +(?!--))|(?<key>[\w.-]{1,100})["']? ?[=:] ?)/gi;
const VALUE = {
  flag: new RegExp(`${QUOTED}|${WORDS}`, "y"),
  key: new RegExp(String.raw`${QUOTED}|(?:(?:Bearer|Basic) )?\S+`, "iy"),
};

/** What shows by its own form that it is secret: a URL's login, a JSON web token, and the keys of common services. */
const SECRET_FORMS =
  /(?<=:\/\/)[^\s/]{1,999}(?=@)|(?<=\bBearer )\S+|(?<=(?:^| )(?:-u|--user)[ =][^\s:]{1,99}:)\S+|\b(?:eyJ[\w-]{8,}\.[\w.-]+|(?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[abps]-)[\w-]{16,})/g;

function hideInText(text: string): string {
  let [shown, done] = ["", 0];
  for (const { 0: name, groups = {}, index } of text.matchAll(NAME)) {
    if (index < done || !isSecretName(groups.flag ?? groups.key)) continue;
    const value = groups.flag ? VALUE.flag : VALUE.key;
    value.lastIndex = index + name.length;
    if (!value.test(text)) continue;
    shown += text.slice(done, index + name.length) + HIDDEN;
    done = value.lastIndex;
  }
  return (shown + text.slice(done)).replace(SECRET_FORMS, HIDDEN);
}

/** Nothing names these as secret, but little else on a command line looks like them. Paths and numbers are kept. */
const LIKELY_SECRETS = [
  // The value of -p, which is a password to many programs.
  /(?<=(?:^| )-p +)(?![-\d.]+(?: |$)|-|\S*\/|[\w.-]+\.[a-z]\w{0,4}(?: |$))\S+/g,
  // A word of both cases and digits, or a long one of letters and digits, that is no file's name.
  /(?<= |=)(?!-)(?=[^\s=/.]{0,99}\d)(?:(?=[^\s=/.]{0,99}[a-z])(?=[^\s=/.]{0,99}[A-Z])[^\s=/.]{8,}|(?=\w{0,99}[a-z])[a-z\d]{16,})(?= |$)/g,
];

function hideInCommand(command: string): string {
  return LIKELY_SECRETS.reduce((text, form) => text.replace(form, HIDDEN), hideInText(command));
}

export function withoutSecrets(metadata: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(metadata).map(([name, value]) => [
      name,
      isSecretName(name) ? HIDDEN : /command|argument|^job \d/i.test(name) ? hideInCommand(value) : hideInText(value),
    ]),
  );
}
