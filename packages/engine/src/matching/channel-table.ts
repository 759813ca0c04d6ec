import { grown } from "@rankscope/core";

const FIELDS = 4;

/** Numbers the channels of a run: within one (sender, receiver, communicator, tag), messages keep their order. */
export class ChannelTable {
  length = 0;
  private keys = new Int32Array(256 * FIELDS);
  /** A channel's number plus one. */
  private slots = new Int32Array(1024);

  /** The channel's number; a new channel gets the next one. */
  numberOf(sender: number, receiver: number, communicator: number, tag: number): number {
    const slot = this.slotOf(sender, receiver, communicator, tag);
    if (this.slots[slot] !== 0) return this.slots[slot] - 1;
    const at = this.length * FIELDS;
    this.keys = grown(this.keys, at + FIELDS);
    this.keys[at] = sender;
    this.keys[at + 1] = receiver;
    this.keys[at + 2] = communicator;
    this.keys[at + 3] = tag;
    this.slots[slot] = ++this.length;
    if (this.length * 2 > this.slots.length) this.grow();
    return this.length - 1;
  }

  private slotOf(sender: number, receiver: number, communicator: number, tag: number): number {
    const { keys, slots } = this;
    const mask = slots.length - 1;
    let hash = Math.imul(sender, 0x9e3779b1) ^ Math.imul(receiver, 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 15) ^ Math.imul(tag, 0xc2b2ae35) ^ (communicator << 20), 0x27d4eb2f);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const at = (slots[slot] - 1) * FIELDS;
      if (at < 0) return slot;
      if (keys[at] === sender && keys[at + 1] === receiver && keys[at + 2] === communicator && keys[at + 3] === tag) {
        return slot;
      }
    }
  }

  private grow(): void {
    const { keys } = this;
    this.slots = new Int32Array(this.slots.length * 4);
    for (let channel = 0, at = 0; channel < this.length; channel++, at += FIELDS) {
      this.slots[this.slotOf(keys[at], keys[at + 1], keys[at + 2], keys[at + 3])] = channel + 1;
    }
  }
}
