import { formatBytes, formatCount, plural } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { rampColour } from "@rankscope/report/display";
import type { Matrix } from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Empty } from "../status.js";
import { spotOf } from "../timeline/gestures.js";
import { useSize } from "../timeline/size.js";
import { ranksLabel } from "../timeline/tooltip.js";

const RAMP = `linear-gradient(to top, ${[0, 0.25, 0.5, 0.75, 1].map(rampColour)})`;
/** The room beside and above the square, for the scale and the labels. */
const SIDE_PIXELS = 100;
const LABEL_PIXELS = 40;

function Cells({ matrix, byBytes }: { matrix: Matrix; byBytes: boolean }): VNode {
  const { bins, messages, bytes, elsewhere } = matrix;
  const side = bins.length;
  const [area, { width, height }] = useSize();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hovered, setHovered] = useState(-1);
  const values = byBytes ? bytes : messages;
  const most = Math.max(...values);
  const pixels = Math.max(side, Math.min(width - SIDE_PIXELS, height - LABEL_PIXELS));

  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const size = Math.round(pixels * devicePixelRatio);
    context.canvas.width = context.canvas.height = size;
    const edge = (bin: number): number => Math.round((bin * size) / side);
    const gap = size / side > 8 ? 1 : 0;
    for (const [cell, value] of values.entries()) {
      if (messages[cell] === 0) continue;
      const [x, y] = [cell % side, Math.floor(cell / side)];
      context.fillStyle = rampColour(value / most);
      context.fillRect(edge(x), edge(y), edge(x + 1) - edge(x) - gap, edge(y + 1) - edge(y) - gap);
    }
  }, [values, pixels]);

  const label = (bin: number): string => ranksLabel(bins[bin]);
  const hover = (event: MouseEvent): void => {
    const { x, y } = spotOf(event);
    const [across, down] = [x, y].map((at) => Math.max(0, Math.min(side - 1, Math.floor((at / pixels) * side))));
    setHovered(down * side + across);
  };
  const ends = (name: string): VNode => (
    <div class={name}>
      <span>{bins[0].rank}</span>
      <span>{name}</span>
      <span>{bins[side - 1].rank + bins[side - 1].ranks - 1}</span>
    </div>
  );
  return (
    <div class="matrix" ref={area}>
      <div class="square" style={{ "--side": `${pixels}px` }}>
        {ends("receiver")}
        {ends("sender")}
        <canvas
          ref={canvas}
          role="img"
          aria-label="Message matrix"
          onPointerMove={hover}
          onPointerLeave={() => setHovered(-1)}
        />
        <i style={{ background: RAMP }} />
        <div class="scale">
          <span>{byBytes ? formatBytes(most) : formatCount(most)}</span>
          <span>0</span>
        </div>
      </div>
      <output>
        {hovered in messages
          ? `${label(Math.floor(hovered / side))} → ${label(hovered % side)}: ${plural(messages[hovered], "message")}, ${formatBytes(bytes[hovered])}`
          : `${plural(sum(messages), "message")}, ${formatBytes(sum(bytes))}${elsewhere.messages > 0 ? `; ${formatCount(elsewhere.messages)} to other ranks` : ""}`}
      </output>
    </div>
  );
}

/** Point-to-point messages by sender and receiver. */
export function MatrixView({ matrix, byBytes }: { matrix: Matrix; byBytes: boolean }): VNode {
  if (sum(matrix.messages) > 0) return <Cells matrix={matrix} byBytes={byBytes} />;
  const { messages } = matrix.elsewhere;
  const others = messages > 0 ? `, and ${formatCount(messages)} to other ranks` : "";
  return <Empty text={`These ranks send each other no point-to-point messages in this range${others}.`} />;
}
