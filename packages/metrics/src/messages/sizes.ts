import { formatBytes, type Table, table } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";

const BINS = 66;

/** Messages by size. Bin 0 has the empty ones, and bin b those above 2^(b-2) and up to 2^(b-1) bytes. */
export class SizeHistogram {
  private readonly messages = new Float64Array(BINS);
  private readonly bytes = new Float64Array(BINS);
  private lastSize = 0;
  private lastBin = 0;

  add(size: number, messages: number): void {
    if (size !== this.lastSize) {
      this.lastSize = size;
      this.lastBin = size > 0 ? Math.min(BINS - 1, 1 + Math.max(0, Math.ceil(Math.log2(size)))) : 0;
    }
    this.messages[this.lastBin] += messages;
    this.bytes[this.lastBin] += size * messages;
  }

  table(note?: string): Table {
    const total = sum(this.messages);
    const rows = [...this.messages.keys()]
      .filter((bin) => this.messages[bin] > 0)
      .map((bin) => {
        const toBytes = bin === 0 ? 0 : 2 ** (bin - 1);
        return {
          size: bin === 0 ? "empty" : `up to ${formatBytes(toBytes).replace(/\.0+ /, " ")}`,
          fromBytes: bin < 2 ? bin : toBytes / 2 + 1,
          toBytes,
          messages: this.messages[bin],
          fraction: this.messages[bin] / total,
          bytes: this.bytes[bin],
        };
      });
    return table(
      "sizes",
      "Message sizes",
      {
        size: "text",
        fromBytes: { unit: "bytes", detail: true },
        toBytes: { unit: "bytes", detail: true },
        messages: "count",
        fraction: { unit: "fraction", label: "Share" },
        bytes: "bytes",
      },
      rows,
      { topRows: BINS, note },
    );
  }
}
