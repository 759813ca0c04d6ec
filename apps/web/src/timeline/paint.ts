import { shortName } from "@rankscope/core/internal";
import { COLOURS, channelsOf, inkOn } from "@rankscope/report/display";
import { forEachStretch, WAIT_STEPS } from "@rankscope/timeline/internal";
import type { Frame } from "../explorer/index.js";
import type { Layout } from "./layout.js";

type Colour = readonly number[];

/** A thinner row has no room for a bar or for hatching. */
const BAR_HEIGHT = 9;
const HATCH_PIXELS = 7;
const FADE = 0.85;
const WAITING = channelsOf(COLOURS.waiting);

const mix = (from: Colour, to: Colour, share: number): Colour =>
  from.map((value, channel) => value + (to[channel] - value) * share);
const pack = ([red, green, blue]: Colour): number => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;

function expand(stretches: readonly number[], into: Int32Array): void {
  into.fill(0);
  forEachStretch(stretches, (value, column, length) => into.fill(value, column, column + length));
}

/** Whether few waits fill a pixel. Their share then reads better as a bar than as a tint. */
function areWaitsFine({ rows }: Frame["picture"]): boolean {
  let [touched, filled] = [0, 0];
  for (const { waits } of rows) {
    forEachStretch(waits, (level, _, length) => {
      touched += length;
      if (level === WAIT_STEPS) filled += length;
    });
  }
  return filled < touched / 4;
}

/** A stretch that is wide enough for its region's name. */
export interface Caption {
  readonly text: string;
  readonly ink: string;
  /** The colour under it. */
  readonly ground: string;
  readonly left: number;
  readonly right: number;
  readonly middle: number;
}

export interface Painting {
  readonly image: OffscreenCanvas;
  readonly captions: readonly Caption[];
}

/** Paints a frame pixel by pixel, which takes the same time however finely it is striped. */
export function paint(
  { picture, colours: ofLegend }: Frame,
  columns: number,
  { bands, height }: Layout,
  background: string,
  isSearching: boolean,
): Painting {
  const paper = channelsOf(background);
  const colours = [
    paper,
    ...picture.legend.map(({ faded }, entry) => mix(channelsOf(ofLegend[entry]), paper, faded ? FADE : 0)),
  ];
  // By region and level of waiting.
  const tints = colours.map((colour) =>
    Array.from({ length: WAIT_STEPS + 1 }, (_, level) => pack(mix(colour, WAITING, level / WAIT_STEPS))),
  );
  const pixels = new Uint32Array(columns * height);
  const regions = new Int32Array(columns);
  const waits = new Int32Array(columns);
  const captions: Caption[] = [];
  const hasBars = areWaitsFine(picture);

  for (const [row, band] of bands.entries()) {
    expand(picture.rows[row].regions, regions);
    // Shading would hide what a search has found.
    expand(isSearching ? [] : picture.rows[row].waits, waits);
    const isTall = band.height >= BAR_HEIGHT;
    for (let y = 0; y < band.height; y++) {
      const start = (band.top + y) * columns;
      // Without bars or hatching, all lines of a row are alike.
      if (y > 0 && !isTall) {
        pixels.copyWithin(start, start - columns, start);
        continue;
      }
      const reached = ((band.height - y - 0.5) / band.height) * WAIT_STEPS;
      for (let x = 0; x < columns; x++) {
        let level = waits[x];
        if (hasBars && isTall) level = level < reached ? 0 : WAIT_STEPS;
        // The hatching lets the waiting call's own colour through.
        else if (isTall && level === WAIT_STEPS && (x + band.top + y) % HATCH_PIXELS === 0) level -= 3;
        pixels[start + x] = tints[regions[x]][level];
      }
    }
    const isDark = (x: number): boolean => waits[x] > WAIT_STEPS / 2;
    for (let left = 0, x = 1; band.height >= 12 && x <= columns; x++) {
      if (x < columns && regions[x] === regions[left] && isDark(x) === isDark(left)) continue;
      const entry = picture.legend[regions[left] - 1];
      if (entry && !entry.faded && x - left > 30) {
        const ground = isDark(left) ? COLOURS.waiting : ofLegend[regions[left] - 1];
        const middle = band.top + band.height / 2;
        captions.push({ text: shortName(entry.name), ink: inkOn(ground), ground, left, right: x, middle });
      }
      left = x;
    }
  }
  const image = new OffscreenCanvas(columns, height);
  image.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels.buffer), columns), 0, 0);
  return { image, captions };
}
