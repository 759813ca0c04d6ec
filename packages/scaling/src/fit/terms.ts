import { sum } from "@rankscope/core/internal";
import { gridOf } from "../grid.js";

/** A rank count and a problem size. The size is 1 where none is given. */
export interface Place {
  readonly ranks: number;
  readonly size: number;
}

export interface Point extends Place {
  readonly value: number;
}

export function valueAt(points: readonly Point[], place: Place): number | undefined {
  return points.find(({ ranks, size }) => ranks === place.ranks && size === place.size)?.value;
}

/** A function that a model multiplies by a coefficient. */
export interface Term {
  /** What follows the coefficient in a formula, such as "/p" or "·n²". */
  readonly text: string;
  /** How common it is in parallel programs, up to 1. It decides between models that the data cannot tell apart. */
  readonly prior: number;
  readonly falls?: boolean;
  /** It grows faster than the ranks do. */
  readonly isSteep?: boolean;
  at(place: Place): number;
}

/** The terms of one candidate model. */
export type Hypothesis = readonly Term[];

const [USUAL, PLAUSIBLE, RARE] = [1, 0.5, 0.15];

function ofRanks(text: string, prior: number, power: number, logs = 0): Term {
  const isSteep = power > 1 || (power === 1 && logs > 0);
  return { text, prior, falls: power < 0, isSteep, at: ({ ranks }) => ranks ** power * Math.log2(ranks) ** logs };
}

function ofSize(text: string, prior: number, power: number, logs = 0): Term {
  return { text, prior, at: ({ size }) => size ** power * Math.log2(Math.max(size, 1)) ** logs };
}

export const CONSTANT = ofRanks("", USUAL, 0);
const DIVIDED = ofRanks("/p", USUAL, -1);
const LOG = ofRanks("·log₂p", USUAL, 0, 1);
const LINEAR = ofRanks("·p", USUAL, 1);
const ROOT = ofRanks("·√p", PLAUSIBLE, 1 / 2);
const SQUARE = ofRanks("·p²", RARE, 2);
/** The surface of a subdomain in three and two dimensions. */
const SURFACES = [ofRanks("/p^(2/3)", PLAUSIBLE, -2 / 3), ofRanks("/√p", PLAUSIBLE, -1 / 2)];
const FALLING = [DIVIDED, ...SURFACES];
const RISING = [
  LOG,
  ofRanks("·log₂²p", PLAUSIBLE, 0, 2),
  ofRanks("·∛p", PLAUSIBLE, 1 / 3),
  ROOT,
  ofRanks("·p^(2/3)", PLAUSIBLE, 2 / 3),
  LINEAR,
  ofRanks("·p·log₂p", RARE, 1, 1),
  ofRanks("·p^1.5", RARE, 3 / 2),
  SQUARE,
  ofRanks("·p³", RARE, 3),
];

function product(...choices: readonly (readonly (Term | null)[])[]): Hypothesis[] {
  return choices
    .reduce<Term[][]>((all, terms) => all.flatMap((some) => terms.map((term) => (term ? [...some, term] : some))), [[]])
    .filter((terms) => terms.length > 0);
}

/** A serial part, a part that is divided among the ranks, and an overhead that grows with them. */
const RANK_HYPOTHESES: readonly Hypothesis[] = [
  ...product([null, CONSTANT], [null, ...FALLING], [null, ...RISING]),
  ...product([null, CONSTANT], [DIVIDED], SURFACES),
  ...product([CONSTANT], [null, DIVIDED], [LOG], [LINEAR]),
];

function gridTerm(text: string, dimensions: number, pick: (sides: readonly number[]) => number): Term {
  return { text, prior: PLAUSIBLE, at: ({ ranks }) => pick(gridOf(ranks, dimensions)) };
}

const LONG_SIDE = gridTerm("·px", 2, (sides) => sides[0]);
const SHORT_SIDE = gridTerm("·py", 2, (sides) => sides[1]);
const DIAGONALS = [gridTerm("·(px+py)", 2, sum), { ...gridTerm("·(px+py+pz)", 3, sum), prior: RARE }];

/** A subdomain's face across a side of the grid has the area side/p. `weigh` sums the sides that have neighbours. */
function faceTerm(text: string, dimensions: number, weigh: (sides: readonly number[]) => number): Term {
  return { text, prior: PLAUSIBLE, falls: true, at: ({ ranks }) => weigh(gridOf(ranks, dimensions)) / ranks };
}

/** These differ only on a grid with a side below 3: periodic, open with all faces at once, or with one at a time. */
const HALOS = ["·(px+py)/p", "·(px+py+pz)/p"].flatMap((text, index) =>
  [
    sum,
    (sides: readonly number[]) => sum(sides.map((side) => (side * Math.min(2, side - 1)) / 2)),
    (sides: readonly number[]) => {
      const cut = sides.filter((side) => side > 1);
      return (sum(cut) * sides.length) / (cut.length || 1);
    },
  ].map((weigh) => faceTerm(text, index + 2, weigh)),
);
const FACES = [
  ["/py", "/px"],
  ["/(py·pz)", "/(px·pz)", "/(px·py)"],
].flatMap((texts) => texts.map((text, axis) => faceTerm(text, texts.length, (sides) => sides[axis])));
/** One pair's share of a transpose, among all ranks and among those of a row. */
const PAIR_SHARES = [ofRanks("/p²", PLAUSIBLE, -2), ofRanks("/p^1.5", RARE, -3 / 2)];

/**
 * The candidates for each kind of quantity, and the factors of the ranks that a factor of the size is paired with.
 * - `quick`: enough for the many call paths that have little time.
 * - `count`: the depth of a pipeline follows the sides of the grid of ranks, which grow by turns and not smoothly.
 * - `piece`: so do the sizes of messages, and the time for one call.
 */
export const SEARCHES = {
  full: { hypotheses: RANK_HYPOTHESES, factors: [...FALLING, LOG, ROOT, LINEAR, RISING[6], SQUARE] },
  quick: {
    hypotheses: [
      [DIVIDED],
      ...product([CONSTANT], [null, DIVIDED, LOG, ROOT, LINEAR, SQUARE]),
      ...product([null, CONSTANT], [DIVIDED], [LOG, ROOT, LINEAR]),
    ],
    factors: [DIVIDED, LINEAR],
  },
  count: {
    hypotheses: [
      ...RANK_HYPOTHESES,
      ...product([CONSTANT], [...DIAGONALS, LONG_SIDE]),
      [CONSTANT, LONG_SIDE, SHORT_SIDE],
    ],
    factors: [DIVIDED, LOG, ROOT, LINEAR, ...DIAGONALS],
  },
  piece: {
    hypotheses: [...RANK_HYPOTHESES, ...product([null, CONSTANT], [...PAIR_SHARES, ...HALOS, ...FACES])],
    factors: [...FALLING, ...PAIR_SHARES, ...HALOS, LOG, LINEAR],
  },
} satisfies Record<string, { hypotheses: readonly Hypothesis[]; factors: readonly Term[] }>;

export type Search = keyof typeof SEARCHES;

const SIZE_FACTORS = [
  ofSize("", USUAL, 0),
  ofSize("·n", USUAL, 1),
  ofSize("·n²", PLAUSIBLE, 2),
  ofSize("·n³", PLAUSIBLE, 3),
  ofSize("·√n", PLAUSIBLE, 1 / 2),
  ofSize("·n^(2/3)", PLAUSIBLE, 2 / 3),
  ofSize("·n·log₂n", PLAUSIBLE, 1, 1),
  ofSize("·n^1.5", RARE, 3 / 2),
  ofSize("·log₂n", RARE, 0, 1),
];

/** Every product of a factor of the size and one of the ranks. The first is the constant. */
export function sizeTerms(search: Search, ranksVary: boolean): Term[] {
  const factors: readonly Term[] = ranksVary ? SEARCHES[search].factors : [];
  const sizes = search === "quick" ? SIZE_FACTORS.slice(0, 4) : SIZE_FACTORS;
  return [CONSTANT, ...factors].flatMap((ranks) =>
    sizes.map((size) =>
      size.text === ""
        ? ranks
        : {
            text: size.text + ranks.text,
            prior: size.prior * ranks.prior,
            falls: ranks.falls,
            isSteep: ranks.isSteep,
            at: (place: Place) => size.at(place) * ranks.at(place),
          },
    ),
  );
}
