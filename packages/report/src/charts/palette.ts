import { PATTERNS, type Region } from "@rankscope/core";
import { deviceWaitOf, isCommunicationKernel, isMpiName, OUTSIDE } from "@rankscope/core/internal";

interface Family {
  readonly distinct: readonly string[];
  /** Taken in turn by the regions that find the others used up, so that neighbours can still be told apart. */
  readonly spare: readonly string[];
}

// MPI is warm and the program's own code is cool: blue against orange is told apart with every common kind of colour
// blindness. Neighbours in a list differ in lightness too.
const OWN = ["#3d7ec2", "#8fd0ec", "#2a9d8f", "#6b5bb5", "#a8dcc5", "#1f4e8c", "#b9aae6", "#17706e"];
const MPI = ["#ee7f22", "#f2d45c", "#e58fb0", "#f7c39b", "#a87b1e", "#b5539c", "#f9e8b8", "#7d5a3a"];
const OPENMP = ["#9aa63a", "#cdd68a", "#6c7526"];
const FAMILIES: Readonly<Record<string, Family>> = {
  user: { distinct: OWN, spare: ["#93a4b8", "#5f7489", "#c3cfdc", "#7f9c9c", "#a49fbd"] },
  mpi: { distinct: MPI, spare: ["#d8b48a", "#a38b72", "#e3d3bd"] },
  openmp: { distinct: OPENMP, spare: ["#b3b88f", "#878c66"] },
};
/** Okabe and Ito's colours, then some of Paul Tol's, for series that are not regions. */
const SERIES = [
  "#3d7ec2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#6b5bb5",
  "#ddcc77",
  "#882255",
  "#93a4b8",
];

/** By pattern, each its own. Those that often come together differ most, and none is a region's colour. */
const WAITING = [
  ...["#9c2430", "#aa4499", "#4b3f9e", "#f0969b", "#ddcc77", "#44aa99", "#9bbbe8", "#999933", "#d9604c"],
  ...["#5e1a4a", "#c98bd6", "#117733", "#8c5a2b", "#e8b88a", "#2f6f8f", "#6e6e78", "#b8d98a", "#c9c2d6"],
  ...["#e0457b", "#0f4c5c", "#bf9b30", "#7a9cc6", "#553311", "#66ccbb"],
];
/** Often long and seldom of interest, so they are not given a strong colour. */
const START_UP = ["MPI_Init", "MPI_Init_thread", "MPI_Finalize", "MPI start-up and shutdown", "MPI start/end"];
const START_UP_COLOUR = "#c4a484";
/** Pale, so that a host that waits for its device does not look busier than the device. */
const DEVICE_WAIT_COLOUR = "#cfd6c4";

export const COLOURS = { computation: OWN[0], mpi: "#f0a23a", waiting: "#9c2430", muted: "#8a94a3" } as const;
/** The classes that a run's time is broken down into. */
const TIME_CLASSES = {
  Computation: COLOURS.computation,
  "MPI point-to-point": MPI[0],
  "MPI collective": MPI[1],
  "MPI one-sided": MPI[5],
  "MPI file I/O": MPI[7],
  "MPI other": MPI[2],
  "File I/O outside MPI": OWN[3],
  "Waiting for a device": OWN[2],
  "OpenMP barriers": OPENMP[0],
  Measurement: FAMILIES.user.spare[0],
};
/** By part of the account: waiting is red, the rest of MPI warm, and what lies outside the program grey. */
const PARTS: Readonly<Record<string, string>> = {
  useful: COLOURS.computation,
  "load-imbalance": COLOURS.waiting,
  serialization: "#d9604c",
  "uneven-programs": "#aa4499",
  "idle-servers": "#c98bd6",
  "other-waiting": "#f0969b",
  transfers: MPI[0],
  collectives: MPI[1],
  "one-sided": MPI[5],
  polling: MPI[4],
  "other-mpi": MPI[3],
  files: OWN[3],
  devices: OWN[2],
  "idle-threads": OPENMP[0],
  "off-cpu": "#5f7489",
  absent: "#c3cfdc",
  "start-up": START_UP_COLOUR,
  shutdown: MPI[7],
};
export const MAX_SERIES = SERIES.length;

/** Gives each region one colour, by its name, so that it keeps it in every chart and in every run. */
export class Palette {
  private readonly colours = new Map<string, string>([
    ["MPI", COLOURS.mpi],
    ["MPI (all functions)", COLOURS.mpi],
    [OUTSIDE, COLOURS.muted],
    ...Object.entries(TIME_CLASSES),
    ...START_UP.map((name) => [name, START_UP_COLOUR] as const),
    ...PATTERNS.map((name, index) => [name, WAITING[index % WAITING.length]] as const),
  ]);
  /** How many regions of each family have asked for a colour. */
  private readonly used = new Map<Family, number>();

  /**
   * Colours the regions of one run. Those that come first get the most distinct colours, so give them in order of
   * their time. Once all are used, a region takes one that only other runs' regions have.
   */
  learn(regions: readonly Pick<Region, "name" | "paradigm">[]): void {
    const taken = new Set(regions.map(({ name }) => this.colours.get(name)));
    for (const { name, paradigm } of regions) {
      if (this.colours.has(name)) continue;
      if (paradigm === "device" && deviceWaitOf(name)) {
        this.colours.set(name, DEVICE_WAIT_COLOUR);
        continue;
      }
      const family = isCommunicationKernel(name) ? FAMILIES.mpi : (FAMILIES[paradigm] ?? FAMILIES.user);
      const count = this.used.get(family) ?? 0;
      this.used.set(family, count + 1);
      const reused = regions.length > 1 ? family.distinct.find((colour) => !taken.has(colour)) : undefined;
      const colour = family.distinct[count] ?? reused ?? family.spare[count % family.spare.length];
      taken.add(colour);
      this.colours.set(name, colour);
    }
  }

  /** Where only MPI calls were recorded, the time in no region is the computation. */
  showOutsideAsComputation(): void {
    if (this.used.has(FAMILIES.user)) return;
    this.used.set(FAMILIES.user, 1);
    this.colours.set(OUTSIDE, COLOURS.computation);
  }

  /** Whether the name has a colour: that of a region, or of a pattern of waiting. */
  knows(name: string): boolean {
    return this.colours.has(name);
  }

  /** The colour of a part of the account, which its label then has in every chart. */
  part(part: string, label: string): string {
    const colour = this.colours.get(label) ?? PARTS[part] ?? COLOURS.muted;
    this.colours.set(label, colour);
    return colour;
  }

  region(name: string): string {
    if (!this.knows(name)) this.learn([{ name, paradigm: isMpiName(name) ? "mpi" : "user" }]);
    return this.colours.get(name) as string;
  }

  /** Colours for the series of one chart. Regions keep theirs, and classes of time follow the same scheme. */
  series(names: readonly string[]): string[] {
    const wanted = names.map((name) => {
      if (/^(computation|calculation)$/i.test(name)) return COLOURS.computation;
      if (/^(other|others|rest)$/i.test(name)) return COLOURS.muted;
      return this.colours.get(name) ?? this.colours.get(name.replace(/^.* > /, ""));
    });
    // Only the legend tells series apart, so no two may have one colour.
    const own = wanted.map((colour, index) => (wanted.indexOf(colour) === index ? colour : undefined));
    const warm = MPI.filter((colour) => !own.includes(colour));
    const isMpi = (name: string): boolean => /^mpi[ _]/i.test(name);
    const free = (names.some(isMpi) ? OWN : SERIES).filter((colour) => !own.includes(colour));
    return names.map((name, index) => own[index] ?? (isMpi(name) ? warm : free).shift() ?? COLOURS.muted);
  }
}

const RAMP = [
  [222, 240, 178],
  [143, 211, 184],
  [62, 176, 195],
  [42, 125, 189],
  [62, 78, 176],
];

/** The colour of a share from 0 to 1, from pale green to deep blue, neither of which is lost on a light or dark page. */
export function rampColour(share: number): string {
  const place = Math.min(Math.max(share || 0, 0), 1) * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  const mixed = RAMP[low].map((value, channel) => Math.round(value + (RAMP[low + 1][channel] - value) * (place - low)));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

export function channelsOf(colour: string): [red: number, green: number, blue: number] {
  const value = Number.parseInt(colour.slice(1), 16);
  return [value >> 16, (value >> 8) & 255, value & 255];
}

/** Black or white, whichever reads better on a colour. */
export function inkOn(colour: string): string {
  const [red, green, blue] = channelsOf(colour);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 135 ? "#10151c" : "#ffffff";
}
