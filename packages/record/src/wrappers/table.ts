/** An MPI function to wrap. Its pieces of C use the parameters, the thread `t` and what native/mpi/layer.h offers. */
export interface Wrapped {
  /** Without "MPI_". */
  readonly name: string;
  /** Their types follow from their names. */
  readonly parameters: string;
  readonly before?: string;
  /** After a call that succeeded. Its records get the time of the call's start. */
  readonly started?: string;
  /** Likewise, with the time of its end. */
  readonly finished?: string;
  /** Last of all, even after a failure or a poll that found nothing. */
  readonly always?: string;
  /** For a poll: whether it found something. */
  readonly found?: string;
  /** No other record depends on it, so it may go untraced when it costs too much. */
  readonly isThinnable?: boolean;
  /** Its parameters are only known to be words. */
  readonly isOpaque?: boolean;
  /** Takes the place of all the above. `FORWARD` in it calls the library. */
  readonly body?: string;
}

type Pieces = Omit<Wrapped, "name" | "parameters">;

const wrap = (names: string, parameters: string, pieces: Pieces = {}): Wrapped[] =>
  names.split(" ").map((name) => ({ name, parameters, ...pieces }));

const nonBlocking = (name: string): string => `I${name.toLowerCase()}`;
const start = (planned: string): string => `track_request(t, start_request(t, ${planned}), *handle);`;
const persist = (planned: string): string => `keep_persistent(${planned}, *handle);`;
const meet = (operation: string, on: string): string => `end_collective(t, meeting(OPERATION_${operation}, ${on}));`;

const OWN_STATUS = "MPI_Status own; if (status == MPI_STATUS_IGNORE) status = &own;";
const COMM = "communicator_of(comm)";
const SEND = "comm, dest, tag, count, type";
/** A blocking send is written before the call, so that the trace of a job that hangs in it names the receiver. */
const SENDING = `write_send(t, ${SEND});`;
const RECEIVED = `write_receive(t, ${COMM}->id, status);`;
const RECEIVE_REQUEST = `receive_request(${COMM}->id, source)`;
const MATCHED = "uint32_t on = take_message(*message);";

const LIFECYCLE = [
  ...wrap("Init", "argc argv", { body: "thread *t = begin_init(CALL_Init, CALLER); return end_init(t, FORWARD);" }),
  ...wrap("Init_thread", "argc argv level provided", {
    body: "thread *t = begin_init(CALL_Init_thread, CALLER); return end_init(t, FORWARD);",
  }),
  ...wrap("Finalize", "", { body: "thread *t = begin_finalize(CALLER); return end_finalize(t, FORWARD);" }),
  ...wrap("Abort", "comm code", { before: "rsc_flush();" }),
  ...wrap("Pcontrol", "level", { body: "control(level); return FORWARD;" }),
];

function exchange(name: string, parameters: string, received: string): Wrapped[] {
  return [
    ...wrap(name, `${parameters} status`, { before: `${OWN_STATUS} ${SENDING}`, finished: RECEIVED }),
    ...wrap(nonBlocking(name), `${parameters} handle`, {
      started: `${SENDING} ${start(`exchange_request(comm, source, recvtag, bytes_of(${received}), tag, bytes_of(count, type))`)}`,
    }),
  ];
}

const POINT_TO_POINT = [
  ...wrap("Send Ssend Bsend Rsend", "buffer count type dest tag comm", { before: SENDING }),
  ...wrap("Isend Issend Ibsend Irsend", "buffer count type dest tag comm handle", {
    started: start(`send_request(${SEND})`),
  }),
  ...wrap("Send_init Ssend_init Bsend_init Rsend_init", "buffer count type dest tag comm handle", {
    finished: persist(`send_request(${SEND})`),
  }),
  ...wrap("Recv", "buffer count type source tag comm status", { before: OWN_STATUS, finished: RECEIVED }),
  ...wrap("Irecv", "buffer count type source tag comm handle", { started: start(RECEIVE_REQUEST) }),
  ...wrap("Recv_init", "buffer count type source tag comm handle", { finished: persist(RECEIVE_REQUEST) }),
  ...exchange(
    "Sendrecv",
    "sendbuf count type dest tag recvbuf recvcount recvtype source recvtag comm",
    "recvcount, recvtype",
  ),
  ...exchange("Sendrecv_replace", "buffer count type dest tag source recvtag comm", "count, type"),
  ...wrap("Probe", "source tag comm status"),
  ...wrap("Iprobe", "source tag comm flag status", { found: "*flag" }),
  ...wrap("Mprobe", "source tag comm message status", { finished: "keep_message(*message, comm);" }),
  ...wrap("Improbe", "source tag comm flag message status", {
    found: "*flag",
    finished: "keep_message(*message, comm);",
  }),
  ...wrap("Mrecv", "buffer count type message status", {
    before: `${OWN_STATUS} ${MATCHED}`,
    finished: "write_receive(t, on, status);",
  }),
  ...wrap("Imrecv", "buffer count type message handle", {
    before: MATCHED,
    started: start("receive_request(on, MPI_ANY_SOURCE)"),
  }),
  ...wrap("Buffer_detach", "buffer size"),
];

const READY = (count: string): Pieces => ({ started: `mark_ready(t, queried, ${count});` });

/** The partitions of one start are one message. It is sent with the last of them, and so it arrives. */
const PARTITIONED = [
  ...wrap("Psend_init", "buffer length elements type dest tag comm info handle", {
    finished: "keep_partitioned(send_request(comm, dest, tag, length * elements, type), length, *handle);",
  }),
  ...wrap("Precv_init", "buffer length elements type source tag comm info handle", {
    finished: "keep_partitioned(known_receive(comm, source, tag, bytes_of(length * elements, type)), length, *handle);",
  }),
  ...wrap("Pready", "key queried", READY("1")),
  ...wrap("Pready_range", "key high queried", READY("high - key + 1")),
  ...wrap("Pready_list", "length indices queried", READY("length")),
  ...wrap("Parrived", "queried key flag", {
    found: "*flag && is_last_arrival(queried, key)",
    finished: "complete_partitioned(t, queried);",
  }),
];

/** A Wait form and its Test form. `completed` gives how many requests are done, and which. */
function completion(form: string, parameters: string, completed: string, found: string): Wrapped[] {
  const [status, ignored] = parameters.endsWith("statuses")
    ? ["statuses", "MPI_STATUSES_IGNORE"]
    : ["status", "MPI_STATUS_IGNORE"];
  const requests = form ? "length, handles" : "1, handle";
  const pieces = {
    before: `wait_set set; ${status} = begin_wait(&set, ${requests}, ${status}, ${status} == ${ignored});`,
    always: "end_wait(&set);",
    finished: `complete_some(t, &set, ${completed}, result);`,
  };
  return [
    ...wrap(`Wait${form}`, parameters.replace(" flag", ""), pieces),
    ...wrap(`Test${form}`, parameters, { ...pieces, found }),
  ];
}

const REQUESTS = [
  ...completion("", "handle flag status", "1, NULL", "*flag && has_active(&set)"),
  ...completion("all", "length handles flag statuses", "length, NULL", "*flag && has_active(&set)"),
  ...completion("any", "length handles index flag status", "1, index", "*flag && *index != MPI_UNDEFINED"),
  ...completion("some", "length handles done indices statuses", "*done, indices", "*done > 0"),
  ...wrap("Request_get_status", "queried flag status", { found: "*flag" }),
  ...wrap("Start", "handle", { started: "start_persistent(t, 1, handle);" }),
  ...wrap("Startall", "length handles", { started: "start_persistent(t, length, handles);" }),
  ...wrap("Cancel", "handle", { before: "STORE(has_cancelled, 1);" }),
  ...wrap("Request_free", "handle", { before: "if (handle) free_request(t, *handle);" }),
];

const SENT = "SAME(sendbuf, sendcount, sendtype)";
const GOT = "SAME(recvbuf, recvcount, recvtype)";
const SENT_EACH = "VARIED(sendbuf, sendcounts, sendtype)";
const GOT_EACH = "VARIED(recvbuf, recvcounts, recvtype)";
const REDUCED = "SAME(sendbuf, count, type)";
const RESULT = "SAME(recvbuf, count, type)";
const BLOCK = "sendbuf sendcount sendtype recvbuf recvcount recvtype";
const GATHERED = "sendbuf sendcount sendtype recvbuf recvcounts displs recvtype";
const REDUCTION = "sendbuf recvbuf count type op";

/** The parameters before the communicator, the function that counts the bytes, and what it is given. */
const COLLECTIVES: Readonly<Record<string, readonly [string, string, string]>> = {
  Bcast: ["buffer count type root", "from_root", "root, SAME(buffer, count, type), SAME(buffer, count, type)"],
  Scatter: [`${BLOCK} root`, "from_root", `root, ${SENT}, ${GOT}`],
  Scatterv: [
    "sendbuf sendcounts displs sendtype recvbuf recvcount recvtype root",
    "from_root",
    `root, ${SENT_EACH}, ${GOT}`,
  ],
  Gather: [`${BLOCK} root`, "to_root", `root, ${SENT}, ${GOT}`],
  Gatherv: [`${GATHERED} root`, "to_root", `root, ${SENT}, ${GOT_EACH}`],
  Reduce: [`${REDUCTION} root`, "to_root", `root, ${REDUCED}, ${RESULT}`],
  Allreduce: [REDUCTION, "all_gather", `${REDUCED}, ${RESULT}`],
  Allgather: [BLOCK, "all_gather", `${SENT}, ${GOT}`],
  Allgatherv: [GATHERED, "all_gather", `${SENT}, ${GOT_EACH}`],
  Alltoall: [BLOCK, "all_to_all", `${SENT}, ${GOT}`],
  Alltoallv: [
    "sendbuf sendcounts sdispls sendtype recvbuf recvcounts rdispls recvtype",
    "all_to_all",
    `${SENT_EACH}, ${GOT_EACH}`,
  ],
  Alltoallw: [
    "sendbuf sendcounts sdispls sendtypes recvbuf recvcounts rdispls recvtypes",
    "all_to_all",
    "TYPED(sendbuf, sendcounts, sendtypes), TYPED(recvbuf, recvcounts, recvtypes)",
  ],
  Reduce_scatter: ["sendbuf recvbuf recvcounts type op", "reduce_scatter", "VARIED(sendbuf, recvcounts, type)"],
  Reduce_scatter_block: [REDUCTION, "reduce_scatter", REDUCED],
  Scan: [REDUCTION, "prefix_sum", REDUCED],
  Exscan: [REDUCTION, "prefix_sum", REDUCED],
};

/** The blocking, non-blocking and persistent forms. `plan` is given the thread that takes the shares. */
function collective(name: string, parameters: string, plan: (thread: string) => string): Wrapped[] {
  return [
    ...wrap(name, `${parameters} comm`, { finished: `end_collective(t, ${plan("t")});` }),
    ...wrap(nonBlocking(name), `${parameters} comm handle`, { started: start(`collective_request(${plan("t")})`) }),
    ...wrap(`${name}_init`, `${parameters} comm info handle`, {
      finished: persist(`collective_request(${plan("NULL")})`),
    }),
  ];
}

function neighborCollective(base: string): Wrapped[] {
  const [parameters, , blocks] = COLLECTIVES[base];
  const name = `Neighbor_${base.toLowerCase()}`;
  const planned = `neighbor_request(comm, ${blocks})`;
  return [
    ...wrap(name, `${parameters} comm`, {
      before: "request edges = {0};",
      started: `edges = start_request(t, ${planned});`,
      finished: "complete_request(t, &edges, NULL);",
    }),
    ...wrap(nonBlocking(name), `${parameters} comm handle`, { started: start(planned) }),
    ...wrap(`${name}_init`, `${parameters} comm info handle`, { finished: persist(planned) }),
  ];
}

const pascalCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

const GROUP_OPERATIONS = [
  ...collective("Barrier", "", () => `meeting(OPERATION_Barrier, ${COMM})`),
  ...Object.entries(COLLECTIVES).flatMap(([name, [parameters, counter, blocks]]) =>
    collective(name, parameters, (thread) => `${counter}(${thread}, OPERATION_${pascalCase(name)}, comm, ${blocks})`),
  ),
  ...["Allgather", "Allgatherv", "Alltoall", "Alltoallv", "Alltoallw"].flatMap(neighborCollective),
];

const DERIVED = { finished: `${meet("CreateHandle", COMM)} derive_communicator(comm, *created, NAME);` };
const ADOPTED = { finished: meet("CreateHandle", "adopt_communicator(*created, NAME)") };
const DUPLICATE = "duplicate_communicator(comm, *created, NAME);";
const DUPLICATED = { finished: `${meet("CreateHandle", COMM)} ${DUPLICATE}` };
const DUPLICATING = {
  started: `${start(`collective_request(meeting(OPERATION_CreateHandle, ${COMM}))`)} ${DUPLICATE}`,
};

const COMMUNICATORS = [
  ...wrap("Comm_dup", "comm created", DUPLICATED),
  ...wrap("Comm_dup_with_info", "comm info created", DUPLICATED),
  ...wrap("Comm_idup", "comm created handle", DUPLICATING),
  ...wrap("Comm_idup_with_info", "comm info created handle", DUPLICATING),
  ...wrap("Comm_create", "comm group created", DERIVED),
  ...wrap("Comm_split", "comm color key created", DERIVED),
  ...wrap("Comm_split_type", "comm color key info created", DERIVED),
  ...wrap("Cart_create", "comm length dims periods reorder created", DERIVED),
  ...wrap("Cart_sub", "comm dims created", DERIVED),
  ...wrap("Graph_create", "comm length index edges reorder created", DERIVED),
  ...wrap("Dist_graph_create", "comm length sources degrees targets weights info reorder created", DERIVED),
  ...wrap(
    "Dist_graph_create_adjacent",
    "comm indegree sources inweights outdegree targets outweights info reorder created",
    DERIVED,
  ),
  ...wrap("Intercomm_merge", "comm high created", DERIVED),
  ...wrap("Comm_create_group", "comm group tag created", ADOPTED),
  ...wrap("Intercomm_create", "comm root bridge dest tag created", ADOPTED),
  ...wrap("Comm_create_from_group", "group name info errors created", ADOPTED),
  ...wrap("Intercomm_create_from_groups", "group root remote dest name info errors created", ADOPTED),
  ...wrap("Comm_free Comm_disconnect", "freed", { before: "if (freed) forget_communicator(*freed);" }),
  ...wrap("Comm_spawn", "command argv length info root comm created codes"),
  ...wrap("Comm_spawn_multiple", "length commands argv sizes infos root comm created codes"),
  ...wrap("Comm_accept Comm_connect", "port info root comm created"),
];

const FILE_MEETING = meet("Barrier", "file_communicator(file)");

function fileAccess(verb: "read" | "write"): Wrapped[] {
  const requested = `RECORD(t, FILE, ${Number(verb === "write")}, bytes_of(count, type));`;
  // A read may end at the end of the file.
  const moved = verb === "read" ? "RECORD(t, FILE, 0, status_bytes(status));" : requested;
  const blocking = (form: string, access: string, meeting = ""): Wrapped[] =>
    wrap(`File_${verb}${form}`, `${access} status`, { before: OWN_STATUS, finished: `${meeting} ${moved}` });
  return ["", "_at", "_shared"].flatMap((position) => {
    const access = `file ${position === "_at" ? "offset" : ""} buffer count type`;
    const together = position === "_shared" ? "_ordered" : `${position}_all`;
    return [
      ...blocking(position, access),
      ...blocking(together, access, FILE_MEETING),
      ...wrap(`File_i${verb}${position} File_i${verb}${together}`, `${access} handle`, { started: requested }),
      ...wrap(`File_${verb}${together}_begin`, access, { finished: `${FILE_MEETING} ${requested}` }),
      ...wrap(`File_${verb}${together}_end`, "file buffer status", { finished: FILE_MEETING }),
    ];
  });
}

/** A handle may be given out again as soon as it is freed, so it is forgotten first. */
const closing = (kind: "file" | "window", handle: string): Pieces => ({
  before: `collective last = {0}; if (${handle}) last = meeting(OPERATION_Barrier, ${kind}_communicator(*${handle})), forget_${kind}(*${handle});`,
  finished: "end_collective(t, last);",
});

const FILES = [
  ...wrap("File_open", "comm path mode info opened", { finished: meet("Barrier", "open_file(comm, *opened, path)") }),
  ...wrap("File_close", "opened", closing("file", "opened")),
  ...wrap("File_set_view", "file offset type filetype representation info", { finished: FILE_MEETING }),
  ...wrap("File_set_info", "file info", { finished: FILE_MEETING }),
  ...wrap("File_set_atomicity", "file mode", { finished: FILE_MEETING }),
  ...wrap("File_sync", "file", { finished: FILE_MEETING }),
  ...wrap("File_set_size File_preallocate", "file offset", { finished: FILE_MEETING }),
  ...wrap("File_seek_shared", "file offset mode", { finished: FILE_MEETING }),
  ...wrap("File_seek", "file offset mode"),
  ...wrap("File_get_size", "file size"),
  ...wrap("File_delete", "path info"),
  ...fileAccess("read"),
  ...fileAccess("write"),
];

const WINDOW_CREATED = { finished: meet("Barrier", "open_window(comm, *window)") };
const TARGET = "dest address targetcount targettype";

/** With and without a request. */
function transfer(name: string, parameters: string, kind: string): Wrapped[] {
  const pieces = { started: `write_rma(t, win, dest, RMA_${kind}, targetcount, targettype);`, isThinnable: true };
  return [...wrap(name, parameters, pieces), ...wrap(`R${name.toLowerCase()}`, `${parameters} handle`, pieces)];
}

const ATOMIC = { started: "write_rma(t, win, dest, RMA_ATOMIC, 1, type);", isThinnable: true };

const ONE_SIDED = [
  ...wrap("Win_create", "base extent unit info comm window", WINDOW_CREATED),
  ...wrap("Win_allocate Win_allocate_shared", "extent unit info comm base window", WINDOW_CREATED),
  ...wrap("Win_create_dynamic", "info comm window", WINDOW_CREATED),
  ...wrap("Win_free", "window", closing("window", "window")),
  ...wrap("Win_fence", "mode win", { finished: meet("Barrier", "window_communicator(win)") }),
  ...transfer("Put", `buffer count type ${TARGET} win`, "PUT"),
  ...transfer("Get", `buffer count type ${TARGET} win`, "GET"),
  ...transfer("Accumulate", `buffer count type ${TARGET} op win`, "ATOMIC"),
  ...transfer("Get_accumulate", `buffer count type recvbuf recvcount recvtype ${TARGET} op win`, "ATOMIC"),
  ...wrap("Fetch_and_op", "buffer recvbuf type dest address op win", ATOMIC),
  ...wrap("Compare_and_swap", "buffer compared recvbuf type dest address win", ATOMIC),
  ...wrap("Win_lock", "level dest mode win", {
    started: "if (dest >= 0) write_lock(t, win, dest, level == MPI_LOCK_EXCLUSIVE);",
  }),
  ...wrap("Win_lock_all", "mode win", { started: "write_lock(t, win, ALL_TARGETS, 0);" }),
  ...wrap("Win_unlock", "dest win", { finished: "if (dest >= 0) write_unlock(t, win, dest);" }),
  ...wrap("Win_unlock_all", "win", { finished: "write_unlock(t, win, ALL_TARGETS);" }),
  ...wrap("Win_flush Win_flush_local", "dest win", { isThinnable: true }),
  ...wrap("Win_flush_all Win_flush_local_all", "win", { isThinnable: true }),
  ...wrap("Win_complete Win_wait", "win"),
  ...wrap("Win_post Win_start", "group mode win"),
  ...wrap("Win_test", "win flag", { found: "*flag" }),
];

/** Each is wrapped, along with its large-count form, if the user's mpi.h declares it. */
export const WRAPPED: readonly Wrapped[] = [
  ...LIFECYCLE,
  ...POINT_TO_POINT,
  ...PARTITIONED,
  ...REQUESTS,
  ...GROUP_OPERATIONS,
  ...COMMUNICATORS,
  ...FILES,
  ...ONE_SIDED,
];

/** Functions that never wait for anything, and count as computation. Any other that mpi.h declares is at least timed. */
export const LOCAL = new RegExp(
  [
    "^(Abi|Add|Aint|Alloc_mem|Attr|Dims|Errhandler|Error|Finalized|Free_mem|Get|Grequest|Group|Info|Initialized|Is_thread)",
    "^(Keyval|Op|Pack|Query|Reduce_local|Register|Remove|Status|T|Test_cancelled|Topo|Type|Unpack|Address)(_|$)",
    "^(Buffer_attach|Cart_|Cartdim|Graph_|Graphdims|Dist_graph_|Win_sync|Win_shared_query|Session_get)",
    "^(Comm|Win|File|Session)_(rank|size|group|compare|remote_|test_inter|attach|get_(?!position_shared)|set_(attr|name))",
    "_(errhandler|keyval|attr|c2f|f2c|c2f08|f082c|toint|fromint)$",
  ].join("|"),
);
