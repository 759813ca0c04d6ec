// The codec by itself, for pages that TypeScript reads and writes. Other kernels import page.ts.
import { BLOCK_ROWS, PACKED_BYTES } from "../src/store/page-format";
import { SLACK_BYTES } from "./page";

export { pack, unpack } from "./page";

export const values = memory.data(8 * BLOCK_ROWS + SLACK_BYTES, 16);
export const packed = memory.data(PACKED_BYTES, 16);
