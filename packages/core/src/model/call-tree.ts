import { grown } from "../store/grown.js";
import type { Region } from "./definitions.js";

/** The call path of time spent in no region. Every other call path descends from it. */
export const ROOT = 0;

/** The calling context tree. A call path is a node's id, and a parent's id is lower than its children's. */
export class CallTree {
  length = 1;
  /** Both are replaced when the tree grows, so do not keep them across a call of `child`. */
  parent = new Int32Array(64).fill(-1, 0, 1);
  region = new Int32Array(64).fill(-1, 0, 1);
  private slots = new Int32Array(256);

  /** The call path of `region` called from `parent`, which is added if it is new. */
  child(parent: number, region: number): number {
    const slot = this.slotOf(parent, region);
    return this.slots[slot] || this.add(slot, parent, region);
  }

  /** As `child`, but ROOT if there is none yet. */
  find(parent: number, region: number): number {
    return this.slots[this.slotOf(parent, region)];
  }

  /** Region names, outermost first. */
  names(callPath: number, regions: readonly Region[]): string[] {
    if (callPath === ROOT) return ["(outside)"];
    const names: string[] = [];
    for (let node = callPath; node !== ROOT; node = this.parent[node]) names.push(regions[this.region[node]].name);
    return names.reverse();
  }

  /** 1 for each call path that has a region accepted by `test` on its stack. */
  under(test: (region: number) => boolean): Uint8Array {
    const flags = new Uint8Array(this.length);
    for (let node = 1; node < this.length; node++) {
      flags[node] = flags[this.parent[node]] || Number(test(this.region[node]));
    }
    return flags;
  }

  private slotOf(parent: number, region: number): number {
    const { slots } = this;
    const mask = slots.length - 1;
    const hash = (Math.imul(parent, 0x2545f491) + Math.imul(region, 0x61c88647)) >> 6;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const node = slots[slot];
      if (node === 0 || (this.parent[node] === parent && this.region[node] === region)) return slot;
    }
  }

  private add(slot: number, parent: number, region: number): number {
    const node = this.length++;
    this.parent = grown(this.parent, this.length);
    this.region = grown(this.region, this.length);
    this.parent[node] = parent;
    this.region[node] = region;
    this.slots[slot] = node;
    if (this.length * 3 > this.slots.length) {
      this.slots = new Int32Array(this.slots.length * 2);
      for (let old = 1; old < this.length; old++) this.slots[this.slotOf(this.parent[old], this.region[old])] = old;
    }
    return node;
  }
}
