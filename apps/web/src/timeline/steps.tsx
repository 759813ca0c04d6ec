import { formatCount } from "@rankscope/core";
import type { StepsInSight } from "@rankscope/timeline/internal";
import type { VNode } from "preact";

export const stepsLabel = ({ first, last }: StepsInSight): string =>
  first === last ? `step ${formatCount(first)}` : `steps ${formatCount(first)}–${formatCount(last)}`;

/** From one step it is the next or the one before, and from several the first or the last of them. */
export function stepFrom(inSight: StepsInSight | null, direction: number, count: number): number {
  const { first, last } = inSight ?? { first: 1, last: count };
  return first === last ? first + direction : direction > 0 ? first : last;
}

interface Props {
  readonly count: number;
  readonly inSight: StepsInSight | null;
  readonly onStep: (step: number) => void;
}

/** Goes from step to step of the main loop. */
export function StepPicker({ count, inSight, onStep }: Props): VNode {
  const step = inSight && inSight.first === inSight.last ? inSight.first : "";
  return (
    <div class="joined steps">
      <button type="button" aria-label="Previous step" onClick={() => onStep(stepFrom(inSight, -1, count))}>
        ‹
      </button>
      <input
        key={step}
        inputMode="numeric"
        aria-label="Go to step"
        title={`Go to one of the ${formatCount(count)} steps`}
        placeholder="Step"
        defaultValue={`${step}`}
        onChange={({ currentTarget }) => onStep(Number.parseInt(currentTarget.value.replace(/\D/g, ""), 10) || 1)}
      />
      <button type="button" aria-label="Next step" onClick={() => onStep(stepFrom(inSight, 1, count))}>
        ›
      </button>
    </div>
  );
}
