// Makes up a run from a seed. Operations are drawn in one global order, and a call blocks only on what has been drawn
// already, so no run deadlocks and every time is known at once. Times are whole ticks, and hardly ever tie.
import { seededRandom } from "@rankscope/core/testing";

const EAGER_LIMIT = 100_000;
const SIZES = [8, 512, 32_767, 32_768, 65_536, 1 << 20];
const ROOTED = ["Bcast", "Scatter", "Reduce", "Gather"];
const COLLECTIVES = [...ROOTED, "Barrier", "Allreduce", "Allgather", "Alltoall", "Alltoallv", "Scan"];

/** What a program may do. A number is the weight of that kind of operation. */
const DEFAULTS = {
  ranks: [2, 7],
  operations: [20, 120],
  /** A send and its receive, drawn together. */
  messages: 6,
  /** One end of a message, whose other end comes any time later. */
  halves: 0,
  shifts: 1,
  collectives: 2,
  parallelRegions: 0,
  nonBlocking: false,
  subCommunicators: false,
  probes: false,
  /** Other messages are received between a probe and the receive of what it found. */
  probesAhead: false,
  /** Members of MPI_Alltoallv leave before the last one has come. */
  earlyLeavers: false,
  /** Tests and rooted collectives last until ranks come that they need not wait for. */
  holds: false,
  /** Worker threads send and receive. */
  threadsCommunicate: false,
  /** Worker threads start requests, which their main thread completes. */
  threadsHandOver: false,
  /** The chance that a message leaves its pair of neighbours, 0 and 1, 2 and 3 and so on. */
  farMessages: 1,
};

/** The bytes sent and received by a member of a collective, as Score-P counts them. */
function sizesOf(operation, index, rootIndex, size, bytes) {
  const ofRoot = index === rootIndex ? size * bytes : 0;
  if (operation === "Barrier") return { sent: 0, received: 0 };
  if (operation === "Bcast" || operation === "Scatter") return { sent: ofRoot, received: bytes };
  if (operation === "Reduce" || operation === "Gather") return { sent: bytes, received: ofRoot };
  if (operation === "Scan") return { sent: (size - index) * bytes, received: (index + 1) * bytes };
  return { sent: size * bytes, received: size * bytes };
}

class Program {
  channels = new Map();

  constructor(seed, shape) {
    this.shape = shape;
    this.random = seededRandom(seed);
    const world = [...Array(this.between(...shape.ranks)).keys()];
    this.communicators = [world];
    for (let more = shape.subCommunicators ? 3 : 0; more > 0; more--)
      this.communicators.push(this.shuffled(world).slice(0, this.between(1, world.length)));
    this.ranks = world.map((rank) => ({
      requests: [],
      threads: Array.from({ length: shape.parallelRegions > 0 ? this.between(1, 3) : 1 }, () => ({
        rank,
        now: this.between(0, 50_000),
        events: [],
      })),
    }));
  }

  between = (low, high) => low + Math.floor(this.random() * (high - low + 1));
  chance = (probability) => this.random() < probability;
  pick = (items) => items[this.between(0, items.length - 1)];
  main = (rank) => this.ranks[rank].threads[0];
  startsRequests = (thread) =>
    this.shape.nonBlocking && (this.shape.threadsHandOver || thread === this.main(thread.rank));
  note = (thread, kind, fields = {}) => thread.events.push({ kind, time: thread.now, ...fields });

  shuffled(items) {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }

  /** Moves a thread's clock to a little after its own time and all of `times`. */
  pass(thread, ...times) {
    thread.now = Math.max(thread.now, ...times) + this.between(100, 20_000);
  }

  inside(thread, name, body) {
    this.note(thread, "Enter", { name });
    body();
    this.note(thread, "Leave", { name });
  }

  compute(thread) {
    this.pass(thread);
    if (this.chance(0.4)) return;
    this.inside(thread, this.pick(["solve", "pack", "update"]), () => {
      thread.now += this.between(1, 1_000_000);
      if (this.chance(0.2)) this.inside(thread, "kernel", () => this.pass(thread));
    });
    this.pass(thread);
  }

  /** An MPI call that begins now, sometimes from a function of its own. */
  call(thread, name, body) {
    const call = () => this.inside(thread, `MPI_${name}`, body);
    if (this.chance(0.7)) return call();
    this.inside(thread, "exchange", () => {
      call();
      this.pass(thread);
    });
  }

  channel(communicator, from, to, tag) {
    const name = `${communicator} ${from} ${to} ${tag}`;
    if (!this.channels.has(name)) this.channels.set(name, { communicator, from, to, tag, sends: [], posts: [] });
    return this.channels.get(name);
  }

  someChannel(including) {
    const fits = (members) => members.length > 1 && (including === undefined || members.includes(including));
    const members = this.pick(this.communicators.filter(fits));
    const one = including ?? this.pick(members);
    const isNear = !this.chance(this.shape.farMessages) && members.includes(one ^ 1);
    const other = isNear ? one ^ 1 : this.pick(members.filter((rank) => rank !== one));
    return this.channel(this.communicators.indexOf(members), ...this.shuffled([one, other]), this.between(0, 1));
  }

  /** A main thread uses its ids again. `ready` gives the time from which the request can complete, once that is known. */
  request(thread, ready, complete) {
    const { requests } = this.ranks[thread.rank];
    let id = thread === this.main(thread.rank) ? 1 : thread.now;
    while (requests.some((open) => open.id === id)) id++;
    requests.push({ id, ready, complete });
    return id;
  }

  send(channel, thread = this.main(channel.from)) {
    const { communicator, to: peer, tag, sends, posts } = channel;
    const turn = sends.length;
    const bytes = this.pick(SIZES);
    const needsPost = (name) => /ssend/i.test(name) || (bytes > EAGER_LIMIT && name !== "Bsend");
    const blocking = ["Send", "Send", "Ssend", "Bsend"].filter((name) => turn < posts.length || !needsPost(name));
    const name = this.pick([...blocking, ...(this.startsRequests(thread) ? ["Isend", "Isend", "Issend"] : [])]);
    const ready = () => (needsPost(name) ? posts[turn] : 0);
    this.compute(thread);
    sends.push({ time: thread.now, bytes });
    this.call(thread, name, () => {
      if (name.startsWith("I")) {
        const request = this.request(thread, ready, (by) => this.note(by, "IsendComplete", { request }));
        this.note(thread, "Isend", { communicator, peer, tag, bytes, request });
        this.pass(thread);
      } else {
        this.note(thread, "Send", { communicator, peer, tag, bytes });
        this.pass(thread, ready());
      }
    });
  }

  receive(channel, thread = this.main(channel.to), mayProbe = this.shape.probes) {
    const { communicator, from: peer, tag, sends, posts } = channel;
    const turn = posts.length;
    const message = () => ({ communicator, peer, tag, bytes: sends[turn].bytes });
    if (mayProbe && turn < sends.length && this.chance(0.4)) this.probe(channel, thread);
    this.compute(thread);
    posts.push(thread.now);
    if (turn < sends.length && !(this.startsRequests(thread) && this.chance(0.4))) {
      return this.call(thread, "Recv", () => {
        this.pass(thread, sends[turn].time);
        this.note(thread, "Recv", message());
      });
    }
    this.call(thread, "Irecv", () => {
      const complete = (by) => this.note(by, "Irecv", { ...message(), request });
      const request = this.request(thread, () => sends[turn]?.time, complete);
      this.note(thread, "IrecvRequest", { request });
      this.pass(thread);
    });
  }

  /** It returns a tick after its send starts, so that the trace leaves no doubt about which send that was. */
  probe(channel, thread) {
    this.compute(thread);
    this.call(thread, "Probe", () => {
      thread.now = Math.max(thread.now, channel.sends[channel.posts.length].time) + 1;
    });
    if (!this.shape.probesAhead) return;
    const isDue = (other) => other !== channel && other.to === channel.to && other.sends.length > other.posts.length;
    for (const other of [...this.channels.values()].filter(isDue).slice(0, this.between(0, 3)))
      this.receive(other, thread, false);
  }

  /** The receiver is in MPI_Recv while the sender is in a send that waits for it. */
  rendezvous({ communicator, from, to, tag, sends, posts }) {
    const [sender, receiver] = [this.main(from), this.main(to)];
    const bytes = this.pick(SIZES);
    for (const thread of [sender, receiver]) this.compute(thread);
    const start = Math.max(sender.now, receiver.now);
    sends.push({ time: sender.now, bytes });
    posts.push(receiver.now);
    this.call(sender, this.pick(["Send", "Ssend"]), () => {
      this.note(sender, "Send", { communicator, peer: to, tag, bytes });
      this.pass(sender, start);
    });
    this.call(receiver, "Recv", () => {
      this.pass(receiver, start);
      this.note(receiver, "Recv", { communicator, peer: from, tag, bytes });
    });
  }

  message() {
    const channel = this.someChannel();
    if (channel.sends.length === channel.posts.length && this.chance(0.3)) return this.rendezvous(channel);
    const ends = [() => this.send(channel), () => this.receive(channel)];
    for (const end of this.shape.nonBlocking ? this.shuffled(ends) : ends) end();
  }

  half() {
    const channel = this.someChannel();
    const canReceive = this.shape.nonBlocking || channel.sends.length > channel.posts.length;
    if (canReceive && this.chance(0.5)) this.receive(channel);
    else this.send(channel);
  }

  /** MPI_Sendrecv around a communicator. */
  shift() {
    const members = this.pick(this.communicators.filter(({ length }) => length > 1));
    const message = { communicator: this.communicators.indexOf(members), tag: 2, bytes: this.pick(SIZES) };
    for (const rank of members) this.compute(this.main(rank));
    const enters = members.map((rank) => this.main(rank).now);
    for (const [index, rank] of members.entries()) {
      const [next, previous, thread] = [(index + 1) % members.length, index - 1, this.main(rank)];
      this.call(thread, "Sendrecv", () => {
        this.note(thread, "Send", { ...message, peer: members[next] });
        this.pass(thread, enters.at(previous), message.bytes > EAGER_LIMIT ? enters[next] : 0);
        this.note(thread, "Recv", { ...message, peer: members.at(previous) });
      });
    }
  }

  collective() {
    const members = this.pick(this.communicators);
    const communicator = this.communicators.indexOf(members);
    const operation = this.pick(COLLECTIVES);
    const rootIndex = ROOTED.includes(operation) ? this.between(0, members.length - 1) : -1;
    const isBlocking = !this.shape.nonBlocking || operation === "Scan" || this.chance(0.7);
    const bytes = this.pick(SIZES);
    for (const rank of members) this.compute(this.main(rank));
    const enters = members.map((rank) => this.main(rank).now);
    for (const [index, rank] of members.entries()) {
      const thread = this.main(rank);
      const sizes = sizesOf(operation, index, rootIndex, members.length, bytes);
      const record = { communicator, operation, peer: members[rootIndex] ?? -1, ...sizes };
      let awaited = enters;
      if (operation === "Scan") awaited = enters.slice(0, index);
      else if (operation === "Bcast" || operation === "Scatter") awaited = [enters[rootIndex]];
      else if (rootIndex >= 0 && index !== rootIndex) awaited = [];
      else if (operation === "Alltoallv" && this.shape.earlyLeavers) awaited = enters.filter(() => this.chance(0.5));
      if (this.shape.holds && (rootIndex >= 0 || operation === "Scan")) awaited = [...awaited, this.pick(enters)];
      this.call(thread, isBlocking ? operation : `I${operation.toLowerCase()}`, () => {
        if (isBlocking) {
          this.note(thread, "CollectiveBegin");
          this.pass(thread, ...awaited);
          this.note(thread, "CollectiveEnd", record);
        } else {
          const complete = (by) => this.note(by, "CollectiveComplete", { ...record, request });
          const request = this.request(thread, () => Math.max(0, ...awaited), complete);
          this.note(thread, "CollectiveRequest", { request });
        }
        this.pass(thread);
      });
    }
  }

  /** Completes some of a rank's requests, in any order. */
  complete(rank, all = false) {
    const [thread, { requests }] = [this.main(rank), this.ranks[rank]];
    const name = all ? "Waitall" : this.pick(["Wait", "Waitany", "Waitall", "Waitall", "Test"]);
    this.compute(thread);
    const latest = name === "Test" && !this.shape.holds ? thread.now : Number.POSITIVE_INFINITY;
    const done = this.shuffled(requests.filter(({ ready }) => ready() <= latest));
    if (name !== "Waitall") done.splice(1);
    this.call(thread, name, () => {
      this.pass(thread, ...done.map(({ ready }) => ready()));
      for (const request of done) requests.splice(requests.indexOf(request), 1)[0].complete(thread);
    });
  }

  /** A receive that takes no message, although it is posted like one that does. */
  cancelled(rank) {
    const thread = this.main(rank);
    this.compute(thread);
    this.call(thread, "Irecv", () => {
      const complete = (by) => this.note(by, "RequestCancelled", { request });
      const request = this.request(thread, () => 0, complete);
      this.note(thread, "IrecvRequest", { request });
      this.pass(thread);
    });
  }

  parallelRegion(rank) {
    const { threads } = this.ranks[rank];
    const [main] = threads;
    if (threads.length === 1) return;
    const team = { communicator: this.communicators.length + rank };
    this.compute(main);
    const forked = main.now;
    this.note(main, "Fork", { tag: threads.length });
    for (const thread of threads) {
      this.pass(thread, forked);
      this.note(thread, "TeamBegin", team);
      this.note(thread, "Enter", { name: "!$omp parallel" });
    }
    for (let loops = this.between(1, 2); loops > 0; loops--) {
      if (this.shape.threadsCommunicate) {
        const channel = this.someChannel(rank);
        const thread = this.pick(threads);
        if (channel.from === rank) this.send(channel, thread);
        else if (this.startsRequests(thread) || channel.sends.length > channel.posts.length)
          this.receive(channel, thread, false);
      }
      for (const thread of threads) this.compute(thread);
      const last = Math.max(...threads.map(({ now }) => now));
      for (const thread of threads) this.inside(thread, "!$omp implicit barrier", () => this.pass(thread, last));
    }
    for (const thread of threads) {
      this.note(thread, "Leave", { name: "!$omp parallel" });
      this.note(thread, "TeamEnd", team);
    }
    this.pass(main, ...threads.map(({ now }) => now));
    this.note(main, "Join");
  }

  /** MPI_Init or MPI_Finalize. */
  together(name) {
    const mains = this.ranks.map(({ threads }) => threads[0]);
    for (const thread of mains) this.compute(thread);
    const last = Math.max(...mains.map(({ now }) => now));
    for (const thread of mains) this.inside(thread, name, () => this.pass(thread, last));
  }

  run() {
    const { shape } = this;
    const world = this.communicators[0];
    const operations = [
      [shape.messages, () => this.message()],
      [shape.halves, () => this.half()],
      [shape.shifts, () => this.shift()],
      [shape.collectives, () => this.collective()],
      [shape.parallelRegions, () => this.parallelRegion(this.pick(world))],
      [shape.nonBlocking ? shape.messages : 0, () => this.complete(this.pick(world))],
      [shape.nonBlocking ? 1 : 0, () => this.cancelled(this.pick(world))],
    ].flatMap(([weight, operation]) => Array(weight).fill(operation));

    for (const rank of world) this.note(this.main(rank), "Enter", { name: "main" });
    this.together("MPI_Init");
    for (let left = this.between(...shape.operations); left > 0; left--) this.pick(operations)();
    for (const channel of this.channels.values()) {
      while (channel.sends.length < channel.posts.length) this.send(channel);
      while (channel.posts.length < channel.sends.length) this.receive(channel);
    }
    for (const rank of world) if (this.ranks[rank].requests.length > 0) this.complete(rank, true);
    this.together("MPI_Finalize");
    for (const rank of world) {
      this.pass(this.main(rank));
      this.note(this.main(rank), "Leave", { name: "main" });
    }
    const threads = this.ranks.flatMap((rank) => rank.threads).filter(({ events }) => events.length > 0);
    return { communicators: this.communicators, locations: threads.map(({ rank, events }) => ({ rank, events })) };
  }
}

/** `{ communicators, locations }`: each communicator's world ranks, and each thread's `rank` and `events`. */
export const randomRecording = (seed, shape) => new Program(seed, { ...DEFAULTS, ...shape }).run();
