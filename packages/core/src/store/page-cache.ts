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

/** Memory for unpacked pages, in which the oldest make room for new ones. */
class Ring {
  /** A queue, from `oldest` on. The last is being filled. */
  private segments: Segment[] = [];
  private oldest = 0;
  private used = SEGMENT_BYTES;

  constructor(
    private bytes: number,
    private readonly limitBytes: number,
  ) {}

  grow(bytes: number): void {
    this.bytes += bytes;
  }

  /** The page is not cleared. */
  allocate(tenant: Tenant, block: number, Type: PageType, rows: number): Page {
    const bytes = (rows * Type.BYTES_PER_ELEMENT + 7) & ~7;
    if (this.used + bytes > SEGMENT_BYTES) this.openSegment();
    const segment = this.segments[this.segments.length - 1];
    segment.tenants.push(tenant);
    segment.blocks.push(block);
    this.used += bytes;
    return new Type(segment.buffer, this.used - bytes, rows);
  }

  private openSegment(): void {
    const count = this.segments.length - this.oldest;
    const mayGrow = count < 2 || count * SEGMENT_BYTES < Math.min(this.bytes, this.limitBytes);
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

/** One thread's unpacked pages. New memory costs more than unpacking does, and so does memory that has gone cold. */
export class PageCache {
  /** How many pages have been unpacked. */
  clock = 0;
  /** For a sweep along a location. It stays in the processor's cache. */
  readonly passing: Ring;
  /** For one that hops between locations. It grows by each page that it has dropped too soon. */
  readonly staying: Ring;

  constructor(readonly limitBytes: number) {
    this.passing = new Ring(2 << 20, limitBytes);
    this.staying = new Ring(4 << 20, limitBytes);
  }
}
