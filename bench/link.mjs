// Two network namespaces, joined by a link whose rate can be limited. Needs root.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { folder } from "./measure.mjs";

const ENDS = ["near", "far"].map((end) => `rankscope-${end}-${process.pid}`);
const ADDRESSES = ["10.77.0.1", "10.77.0.2"];
/** As in the reference runs. */
const BURST_BYTES = 3200;

const ip = (line) => execFileSync("ip", line.split(" "), { encoding: "utf8" });

function connect() {
  ip(`link add wire netns ${ENDS[0]} type veth peer name wire netns ${ENDS[1]}`);
  for (const [at, end] of ENDS.entries()) {
    ip(`-n ${end} address add ${ADDRESSES[at]}/24 dev wire`);
    for (const device of ["lo", "wire"]) ip(`-n ${end} link set ${device} up`);
  }
  // Open MPI starts its daemon on the far host through this, in place of ssh.
  const agent = path.join(folder, "far-host");
  const start = `exec ip netns exec ${ENDS[1]} taskset -c 1 unshare --uts sh -c "hostname far; $*"`;
  fs.writeFileSync(agent, `#!/bin/sh\nshift\n${start}\n`, { mode: 0o755 });
  const settings = { plm_rsh_agent: agent, pml: "ob1", btl: "tcp,self", btl_tcp_if_include: "wire" };
  return {
    /** Starts one rank at each end, each on a core of its own. */
    launcher: [
      ...["ip", "netns", "exec", ENDS[0], "taskset", "-c", "0", "mpirun.openmpi", "--bind-to", "none"],
      ...Object.entries(settings).flatMap(([name, value]) => ["--mca", name, value]),
      ...["--host", ADDRESSES.join(), "-n", "2"],
    ],
    limit(megabits) {
      const filter = `tbf rate ${megabits}mbit burst ${BURST_BYTES} limit ${1 << 24}`;
      for (const end of ENDS) ip(`netns exec ${end} tc qdisc replace dev wire root ${megabits ? filter : "pfifo"}`);
    },
    /** So far, by the end that sent more. */
    sentBytes: () =>
      Math.max(...ENDS.map((end) => JSON.parse(ip(`-n ${end} -j -s link show wire`))[0].stats64.tx.bytes)),
  };
}

export function withLink(use) {
  for (const end of ENDS) ip(`netns add ${end}`);
  try {
    return use(connect());
  } finally {
    for (const end of ENDS) ip(`netns delete ${end}`);
  }
}
