import type { Chain, Point, TimeRange } from "@rankscope/timeline/internal";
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
}

// Lines lie on the regions' colours and not on the page, so they are the same in both themes.
const DARK = "#10151c";
const LIGHT = "#ffffff";
const CHAIN = "#ffe45c";
const PATH = "#5df2c0";
/** Past this many arrows, heads and outlines are only clutter. */
const FEW_ARROWS = 160;
const OUTLINED_ROW = 12;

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

export function drawScene(context: Context, { frame, painting, layout, painted, shown, width, chain }: Scene): void {
  const xOf = (time: number): number => ((time - shown.from) / (shown.to - shown.from)) * width;
  const bandOf = bandFinder(layout);
  const place = (point: Point): Place => [xOf(point[2]), bandOf(point).top + bandOf(point).height / 2];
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
  for (const ends of messages) {
    const isInSight = ends.every((end) => bandOf(end).height > 0);
    addArrow(isInSight ? arrows : leaving, place(ends[0]), place(ends[1]), isFew ? 5 : 0);
  }
  stroke(context, leaving, `${DARK}38`, 0.75);
  stroke(context, arrows, isFew ? DARK : `${DARK}90`, isFew ? 1 : 0.75, isFew ? `${LIGHT}58` : undefined);
  context.globalAlpha = 1;

  context.font = '11px system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';
  context.textBaseline = "middle";
  for (const caption of painting.captions) {
    drawCaption(context, caption, Math.max(0, left + caption.left * scale), left + caption.right * scale);
  }

  const isBusy = frame.criticalPath.length > width / 4;
  stroke(context, polyline(frame.criticalPath.map(place)), PATH, isBusy ? 1 : 2.5, isBusy ? undefined : DARK);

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
  stroke(context, marks, CHAIN, 1.75, DARK);
}
