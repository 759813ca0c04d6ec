// PyTorch traces of data-parallel training with a planted straggler, simulated kernel by kernel. Times are microseconds.

const EPOCH = 1_700_000_000_000_000;
const ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)";
const [LAUNCH, DISPATCH, LATENCY] = [6, 25, 4];
const [COMPUTE, COMMUNICATION] = [7, 20];

/** Lengths differ by up to 1% between ranks and steps, the same in every simulation. */
const jitter = (...keys) => 1 + 0.01 * Math.sin(keys.reduce((mixed, key) => mixed * 12.9898 + key * 78.233, 1));

class Rank {
  events = [];
  host = 0;
  streams = { [COMPUTE]: 0, [COMMUNICATION]: 0 };
  launches = 0;

  constructor(rank) {
    this.pid = 4000 + rank;
  }

  add(cat, name, start, end, tid = this.pid, args = {}) {
    const pid = cat === "kernel" ? 0 : this.pid;
    this.events.push({ ph: "X", cat, name, pid, tid, ts: EPOCH + start, dur: end - start, args });
  }

  /** Runs an operator on the host, and returns the id of its launch. */
  launch(operator, tid = this.pid) {
    const correlation = ++this.launches;
    this.add("cpu_op", operator, this.host, this.host + DISPATCH, tid);
    this.add("cuda_runtime", "cudaLaunchKernel", this.host + DISPATCH - LAUNCH, this.host + DISPATCH, tid, {
      correlation,
    });
    this.host += DISPATCH;
    return correlation;
  }

  kernel(name, length, tid, after = 0) {
    const correlation = this.launch(`aten::${name}`, tid);
    const start = Math.max(this.host + LATENCY, this.streams[COMPUTE] + 1, after + LATENCY);
    this.streams[COMPUTE] = start + Math.round(length);
    this.add("kernel", name, start, this.streams[COMPUTE], COMPUTE, { correlation });
  }
}

function allReduce(all, length) {
  const members = all.map((rank) => {
    const correlation = rank.launch("record_param_comms", rank.pid + 100);
    return { rank, correlation, start: Math.max(rank.host, ...Object.values(rank.streams)) + LATENCY };
  });
  const end = Math.max(...members.map(({ start }) => start)) + length;
  for (const { rank, correlation, start } of members) {
    rank.streams[COMMUNICATION] = end;
    rank.add("kernel", ALL_REDUCE, start, end, COMMUNICATION, { correlation, "Process Group Name": "0" });
  }
}

/**
 * A step loads a batch, runs forward, and then runs backward on another thread, which reduces each layer's gradients
 * while the next layer computes. `attention` and `loader` give those two lengths by rank.
 */
export function trainingRun({ ranks, steps, layers = 4, attention = () => 3000, loader = () => 300 }) {
  const all = Array.from({ length: ranks }, (_, rank) => new Rank(rank));
  for (let step = 0; step < steps; step++) {
    const starts = all.map(({ host }) => host);
    for (const [at, rank] of all.entries()) {
      rank.add("user_annotation", "enumerate(DataLoader)#__next__", rank.host, rank.host + Math.round(loader(at)));
      rank.host += Math.round(loader(at));
      rank.kernel("attention", attention(at) * jitter(at, step));
      for (let layer = 0; layer < layers; layer++) rank.kernel("gemm", 1000 * jitter(at, step, layer));
    }
    for (let layer = 0; layer < layers; layer++) {
      for (const [at, rank] of all.entries())
        rank.kernel("gemm_backward", 2000 * jitter(layer, at, step), rank.pid + 100);
      allReduce(all, 600);
    }
    for (const [at, rank] of all.entries()) {
      rank.kernel("adam", 500, rank.pid, rank.streams[COMMUNICATION]);
      const end = Math.max(rank.host, rank.streams[COMPUTE]) + LATENCY;
      rank.add("cuda_runtime", "cudaStreamSynchronize", rank.host, end);
      rank.host = end + DISPATCH;
      rank.add("user_annotation", `ProfilerStep#${step}`, starts[at], rank.host);
    }
  }
  return {
    seconds: Math.max(...all.map(({ host }) => host)) / 1e6,
    traces: all.map(({ events }, rank) => ({ distributedInfo: { rank, world_size: ranks }, traceEvents: events })),
  };
}
