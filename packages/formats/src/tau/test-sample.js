// A small TAU profile, for tests.

const MAIN = "int main(int, char **) C [{a.c} {3,1}-{9,1}]";
/** Name, calls, exclusive and inclusive seconds, and group. */
export const TIMERS = [
  [MAIN, 1, 1, 10],
  ["solve()", 2, 4, 6],
  ["MPI_Wait()  ", 5, 5, 5, "MPI"],
  [`${MAIN} => solve()`, 2, 4, 6],
  [`${MAIN} => solve() => MPI_Wait()  `, 4, 2, 2],
  [`${MAIN} => MPI_Wait()  `, 1, 3, 3],
];

const write = (size, method) => (value) => {
  const bytes = Buffer.alloc(size);
  bytes[method](value);
  return bytes;
};
const [short, int, double] = [write(2, "writeUInt16BE"), write(4, "writeInt32BE"), write(8, "writeDoubleBE")];
const text = (value) => [short(Buffer.byteLength(value)), Buffer.from(value)];
const list = (items) => [int(items.length), items];
const threadId = [0, 0, 0].map(int);

/** The content of a .ppk file, before it is gzipped. */
export const packed = (oldestReader = 1, timerCount = TIMERS.length) =>
  Buffer.concat(
    [
      [Buffer.from("\0P\0P\0K"), [2, oldestReader, 0, 0].map(int)],
      [list([[text("Executable"), text("a.out")]]), list([[threadId, list([[text("Hostname"), text("n1")]])]])],
      [list([text("TIME")]), list([text("TAU_USER")])],
      [int(timerCount), TIMERS.map(([name]) => [text(name), list([int(0)])]), list([text("Heap")])],
      list([
        [
          threadId,
          list(TIMERS.map(([, calls, own, all], id) => [int(id), [calls, 0, own * 1e6, all * 1e6].map(double)])),
          list([[int(0), int(2), [1, 3, 2, 10].map(double)]]),
        ],
      ]),
    ].flat(9),
  );
