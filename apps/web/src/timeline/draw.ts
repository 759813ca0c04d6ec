import type { Chain, Inspection, Message, Point, TimeRange } from "@rankscope/timeline/internal";
import type { Frame } from "../explorer/index.js";
import { bandFinder, type Layout } from "./layout.js";
import type { Caption, Painting } from "./paint.js";

type Context = CanvasRenderingContext2D;
type Place = readonly [x: number, y: number];

export interface Scene {
  readonly frame: Frame;
  readonly painting: Painting;
  readonly layout: Layout;
  /** What the frame shows, and what is to be shown. They differ while the next frame is on its way. */
  readonly painted: TimeRange;
  readonly shown: TimeRange;
  readonly width: number;
  readonly chain: Chain | null;
  readonly inspection: Inspection | null;
  /** What comes after this time is faded into the colour of the page. */
  readonly end?: { readonly time: number; readonly paper: string };
}

// Lines lie on the regions' colours and not on the page, so they are the same in both themes.
const DARK = "#10151c";
const LIGHT = "#ffffff";
const CHAIN = "#ffe45c";
export const PATH = "#5df2c0";
/** Past this many arrows, heads and outlines are only clutter. */
const FEW_ARROWS = 160;
const OUTLINED_ROW = 12;
/** How many pixels from an arrow the pointer is on it. */
const ARROW_REACH = 3;

function drawCaption(context: Context, { text, ink, ground, middle }: Caption, left: number, right: number): void {
  const room = right - left - 10;
  const fitting = Math.floor((text.length * room) / context.measureText(text).width);
  if (fitting < Math.min(text.length, 7)) return;
  const shown = fitting < text.length ? `${text.slice(0, fitting - 2)}…` : text;
  // The outline keeps arrows from striking it through.
  context.strokeStyle = ground;
  context.lineWidth = 5;
  context.strokeText(shown, left + 5, middle + 0.5);
  context.fillStyle = ink;
  context.fillText(shown, left + 5, middle + 0.5);
}

function stroke(context: Context, path: Path2D, colour: string, width: number, outline?: string): void {
  if (outline) stroke(context, path, outline, width + 2);
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke(path);
}

function polyline(places: readonly Place[], path = new Path2D()): Path2D {
  for (const [index, [x, y]] of places.entries()) {
    if (index === 0) path.moveTo(x, y);
    else path.lineTo(x, y);
  }
  return path;
}

function addArrow(path: Path2D, from: Place, [x, y]: Place, head: number): void {
  polyline([from, [x, y]], path);
  const angle = Math.atan2(y - from[1], x - from[0]);
  const barb = (turn: number): Place => [x - head * Math.cos(angle + turn), y - head * Math.sin(angle + turn)];
  if (head > 0) polyline([barb(0.45), [x, y], barb(-0.45)], path);
}

type Projection = Pick<Scene, "layout" | "shown" | "width">;

function projection({ layout, shown, width }: Projection): {
  xOf(time: number): number;
  bandOf: ReturnType<typeof bandFinder>;
  place(point: Point): Place;
} {
  const xOf = (time: number): number => ((time - shown.from) / (shown.to - shown.from)) * width;
  const bandOf = bandFinder(layout);
  const place = (point: Point): Place => [xOf(point[2]), bandOf(point).top + bandOf(point).height / 2];
  return { xOf, bandOf, place };
}

/** The message whose arrow passes closest to a spot, if one is near. */
export function messageAt(messages: readonly Message[], scene: Projection, x: number, y: number): Message | undefined {
  const { place } = projection(scene);
  const distances = messages.map(({ sent, received }) => {
    const [[x0, y0], [x1, y1]] = [place(sent), place(received)];
    const [across, down] = [x1 - x0, y1 - y0];
    const along = Math.max(0, Math.min(1, ((x - x0) * across + (y - y0) * down) / (across ** 2 + down ** 2) || 0));
    return Math.hypot(x0 + along * across - x, y0 + along * down - y);
  });
  return messages[distances.indexOf(Math.min(ARROW_REACH, ...distances))];
}

export function drawScene(context: Context, scene: Scene): void {
  const { frame, painting, layout, painted, width, chain, inspection, end } = scene;
  const { xOf, bandOf, place } = projection(scene);
  const [left, right] = [xOf(painted.from), xOf(painted.to)];
  const scale = (right - left) / painting.image.width;

  context.imageSmoothingEnabled = false;
  context.drawImage(painting.image, left, 0, right - left, layout.height);
  context.lineJoin = context.lineCap = "round";

  // What is selected stands out if the other lines step back.
  context.globalAlpha = chain || frame.criticalPath.length > 0 ? 0.3 : 1;
  const collectives = new Path2D();
  for (const members of frame.links?.collectives ?? []) polyline(members.map(place), collectives);
  stroke(context, collectives, "#ffffffb0", 2);
  context.setLineDash([3, 4]);
  stroke(context, collectives, DARK, 1.25);
  context.setLineDash([]);
  const messages = frame.links?.messages ?? [];
  const isFew = messages.length <= FEW_ARROWS;
  const [arrows, leaving] = [new Path2D(), new Path2D()];
  for (const { sent, received } of messages) {
    const ends = [sent, received];
    const isInSight = ends.every((end) => bandOf(end).height > 0);
    addArrow(isInSight ? arrows : leaving, place(ends[0]), place(ends[1]), isFew ? 5 : 0);
  }
  stroke(context, leaving, `${DARK}38`, 0.75);
  stroke(context, arrows, isFew ? DARK : `${DARK}90`, isFew ? 1 : 0.75, isFew ? `${LIGHT}58` : undefined);
  context.globalAlpha = 1;

  // It runs along the foot of a row, under the names.
  const foot = (point: Point): Place => [
    xOf(point[2]),
    bandOf(point).top + Math.max(bandOf(point).height / 2, bandOf(point).height - 3),
  ];
  const isBusy = frame.criticalPath.length > width / 4;
  stroke(context, polyline(frame.criticalPath.map(foot)), PATH, isBusy ? 1 : 2.5, isBusy ? undefined : DARK);

  context.font = '11px system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';
  context.textBaseline = "middle";
  for (const caption of painting.captions) {
    drawCaption(context, caption, Math.max(0, left + caption.left * scale), left + caption.right * scale);
  }

  if (end && xOf(end.time) < width - 1) {
    context.fillStyle = `${end.paper}d0`;
    context.fillRect(xOf(end.time), 0, width, layout.height);
  }

  const marks = new Path2D();
  context.fillStyle = `${CHAIN}70`;
  for (const { start, seconds, cause } of chain?.waits ?? []) {
    const { top, height } = bandOf(start);
    const [from, to] = [xOf(start[2]), xOf(start[2] + seconds)];
    // Outlines around thin rows would run together.
    if (height < OUTLINED_ROW) context.fillRect(from, top, Math.max(1, to - from), height - (height > 3 ? 1 : 0));
    else marks.rect(from, top + 1, Math.max(1, to - from), height - 2);
    if (cause) addArrow(marks, [to, top + height / 2], place(cause.start), height < OUTLINED_ROW ? 0 : 7);
  }
  if (inspection) {
    const { row, call } = inspection;
    const own = layout.bands.find(
      ({ rank, thread, depth }) => rank === row.rank && thread === row.thread && depth === row.depth,
    );
    const { top, height } = own ?? bandOf([row.rank, row.thread, 0]);
    if (height > 0)
      marks.rect(xOf(call.from), top + 1, Math.max(1, xOf(call.to) - xOf(call.from)), Math.max(1, height - 2));
  }
  stroke(context, marks, CHAIN, 1.75, DARK);
}
