import type { Page, PageType } from "./block.js";

/** A column, as the cache sees it. */
export interface Tenant {
  /** Forgets a page, if it still lies in that buffer. True if someone may be reading it. */
  evict(block: number, buffer: ArrayBuffer): boolean;
}

interface Segment {
  buffer: ArrayBuffer;
  readonly tenants: Tenant[];
  readonly blocks: number[];
}

const SEGMENT_BYTES = 128 << 10;
/** A sweep of one location after another needs no more, and this much stays in the processor's cache. */
const FIRST_BYTES = 4 << 20;

/**
 * The memory of one thread's unpacked pages. New memory costs more than unpacking does, so the oldest pages give up
 * theirs. The cache grows only for pages that it has dropped too soon.
 */
export class PageCache {
  /** How many pages have been given memory. */
  clock = 0;
  /** A queue, from `oldest` on. The last is being filled. */
  private segments: Segment[] = [];
  private oldest = 0;
  private used = SEGMENT_BYTES;
  private wantedBytes = FIRST_BYTES;

  constructor(readonly limitBytes: number) {}

  /** Memory for a page, not cleared. `isMissed` says that the cache should have kept that page. */
  allocate(tenant: Tenant, block: number, Type: PageType, rows: number, isMissed: boolean): Page {
    const bytes = (rows * Type.BYTES_PER_ELEMENT + 7) & ~7;
    this.clock++;
    if (isMissed) this.wantedBytes += bytes;
    if (this.used + bytes > SEGMENT_BYTES) this.openSegment();
    const segment = this.segments[this.segments.length - 1];
    segment.tenants.push(tenant);
    segment.blocks.push(block);
    this.used += bytes;
    return new Type(segment.buffer, this.used - bytes, rows);
  }

  private openSegment(): void {
    const count = this.segments.length - this.oldest;
    const mayGrow = count < 2 || count * SEGMENT_BYTES < Math.min(this.wantedBytes, this.limitBytes);
    const segment = mayGrow ? { buffer: new ArrayBuffer(SEGMENT_BYTES), tenants: [], blocks: [] } : this.emptyOldest();
    this.segments.push(segment);
    this.used = 0;
  }

  private emptyOldest(): Segment {
    const segment = this.segments[this.oldest++];
    const { tenants, blocks } = segment;
    let isInUse = false;
    for (let at = 0; at < blocks.length; at++) isInUse = tenants[at].evict(blocks[at], segment.buffer) || isInUse;
    if (isInUse) segment.buffer = new ArrayBuffer(SEGMENT_BYTES);
    tenants.length = blocks.length = 0;
    if (2 * this.oldest > this.segments.length) {
      this.segments = this.segments.slice(this.oldest);
      this.oldest = 0;
    }
    return segment;
  }
}
