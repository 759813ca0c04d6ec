/* What the generated wrappers are made of. Peers are ranks in their communicator; the reader translates them. */
#ifndef RANKSCOPE_LAYER_H
#define RANKSCOPE_LAYER_H
#include "../recorder.h"
#include <mpi.h>
#include <pthread.h>

#define REAL(name) ((__typeof__(&PMPI_##name))rsc_real[CALL_##name])
/* One copy for all wrappers compiles faster, and stays in the cache. */
#define SHARED static __attribute__((noinline, unused))
#define CALLER __builtin_return_address(0)
#define KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* table.c: values of one size by MPI handle. Everything but `table_lock` needs the lock. */
typedef struct {
  size_t value_bytes, capacity, count;
  char *entries;
  pthread_mutex_t lock;
} table;
#define TABLE_OF(type) {sizeof(type), 0, 0, NULL, PTHREAD_MUTEX_INITIALIZER}
extern int is_multithreaded;
void *table_find(table *in, uint64_t key);
void *table_add(table *in, uint64_t key); /* the value there, or a new one of zeros; NULL without memory */
void table_remove(table *in, void *value);
void *table_slot(table *in, size_t index); /* NULL if that slot is empty */
static inline void table_lock(table *in) { if (is_multithreaded) pthread_mutex_lock(&in->lock); }
static inline void table_unlock(table *in) { if (is_multithreaded) pthread_mutex_unlock(&in->lock); }

/* communicators.c. A file and a window each count as a communicator of their own. */
typedef struct {
  uint32_t id; /* 0 for one that is not recorded */
  int rank, size, is_inter, side;
  int peers; /* the size of the remote group, or else its own */
  uint64_t identity; /* the same on all members, and on no one else */
  uint64_t children;
} communicator;
void start_communicators(void);
const communicator *communicator_of(MPI_Comm comm);
const communicator *file_communicator(MPI_File file);
const communicator *window_communicator(MPI_Win window);
void derive_communicator(MPI_Comm parent, MPI_Comm created, const char *origin);
void duplicate_communicator(MPI_Comm parent, MPI_Comm created, const char *origin);
const communicator *adopt_communicator(MPI_Comm created, const char *origin);
const communicator *open_file(MPI_Comm parent, MPI_File file, const char *path);
const communicator *open_window(MPI_Comm parent, MPI_Win window);
void forget_communicator(MPI_Comm comm);
void forget_file(MPI_File file);
void forget_window(MPI_Win window);

/* collectives.c */
enum { NO_ROOT = -1, OWN_ROOT = -2 };
typedef struct {
  uint32_t comm;
  int operation, root;
  uint64_t sent, received;
} collective;
/* An array of int, or of MPI_Count in the large-count forms. */
typedef struct { const void *values; size_t width; } counts;
#define COUNTS(array) ((counts){array, sizeof *(array)})
/* What a collective moves for each member: one count or one each, of one datatype or one each. */
typedef struct {
  const void *buffer;
  MPI_Count count;
  counts each;
  MPI_Datatype type;
  const MPI_Datatype *types;
} blocks;
#define SAME(buffer, count, type) ((blocks){buffer, count, {NULL, 0}, type, NULL})
#define VARIED(buffer, array, type) ((blocks){buffer, 0, COUNTS(array), type, NULL})
#define TYPED(buffer, array, types) ((blocks){buffer, 0, COUNTS(array), MPI_DATATYPE_NULL, types})
uint64_t block_bytes(blocks of, int member);
/* `t` takes the shares of the v forms, and is NULL where there is no call for them yet. */
collective from_root(thread *t, int operation, MPI_Comm comm, int root, blocks sent, blocks received);
collective to_root(thread *t, int operation, MPI_Comm comm, int root, blocks sent, blocks received);
collective all_gather(thread *t, int operation, MPI_Comm comm, blocks sent, blocks received);
collective all_to_all(thread *t, int operation, MPI_Comm comm, blocks sent, blocks received);
collective reduce_scatter(thread *t, int operation, MPI_Comm comm, blocks sent);
collective prefix_sum(thread *t, int operation, MPI_Comm comm, blocks sent);
void end_collective(thread *t, collective done);
static inline collective meeting(int operation, const communicator *on) {
  return (collective){on->id, operation, NO_ROOT, 0, 0};
}

/* requests.c and neighbors.c */
typedef enum { REQUEST_NONE, REQUEST_SEND, REQUEST_RECEIVE, REQUEST_COLLECTIVE, REQUEST_NEIGHBORS } request_kind;
typedef struct neighborhood neighborhood;
typedef struct {
  request_kind kind;
  int is_persistent, is_active, has_envelope;
  uint64_t id; /* 0 if its start was not recorded */
  int partitions, pending; /* in all, and not yet ready or seen to arrive */
  uint64_t arrived; /* a bit for each */
  union {
    struct { uint32_t comm; int peer, tag; uint64_t bytes; } message;
    collective collective;
    neighborhood *neighbors;
  };
} request;
extern int has_cancelled;
uint64_t new_request_ids(uint64_t count);
request send_request(MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type);
request receive_request(uint32_t comm, int peer);
request known_receive(MPI_Comm comm, int peer, int tag, uint64_t bytes);
request exchange_request(MPI_Comm comm, int peer, int tag, uint64_t room, int sent_tag, uint64_t sent);
request collective_request(collective planned);
request start_request(thread *t, request planned);
void complete_request(thread *t, request *done, const MPI_Status *status);
void track_request(thread *t, request started, MPI_Request handle);
void keep_persistent(request planned, MPI_Request handle);
void keep_partitioned(request planned, int partitions, MPI_Request handle);
void mark_ready(thread *t, MPI_Request handle, int partitions);
int is_last_arrival(MPI_Request handle, int partition);
void complete_partitioned(thread *t, MPI_Request handle);
void start_persistent(thread *t, int count, const MPI_Request *handles);
void free_request(thread *t, MPI_Request handle);
void keep_message(MPI_Message message, MPI_Comm comm);
uint32_t take_message(MPI_Message message);
request neighbor_request(MPI_Comm comm, blocks sent, blocks received);
void start_neighbors(thread *t, request *started);
void complete_neighbors(thread *t, const request *done);

/* The requests of one Wait or Test call, as they were before it. */
enum { SMALL_WAIT = 16 };
typedef struct {
  int count;
  MPI_Request *handles, small_handles[SMALL_WAIT];
  MPI_Status *statuses, small_statuses[SMALL_WAIT];
  request *taken;
  void *memory;
} wait_set;
MPI_Status *begin_wait(wait_set *set, int count, const MPI_Request *handles, MPI_Status *statuses, int is_ignored);
void complete_some(thread *t, wait_set *set, int count, const int *indices, int result);
int has_active(const wait_set *set);
void end_wait(wait_set *set);

/* skipped.c: what the main thread did before --start-after, so that the reader can line the ranks up. */
enum { SKIPPED_SEND, SKIPPED_RECEIVE, SKIPPED_COLLECTIVE };
extern int has_skipped;
void count_skipped(int kind, uint32_t comm, int peer, int tag);
void define_skipped(void);
static inline void skip(thread *t, int kind, uint32_t comm, int peer, int tag) {
  if (UNLIKELY(!t->has_started) && rsc.start_after && t == rsc.main) count_skipped(kind, comm, peer, tag);
}

/* startup.c and clocks.c */
thread *begin_init(int call, const void *caller);
int end_init(thread *t, int result);
thread *begin_finalize(const void *caller);
int end_finalize(thread *t, int result);
void control(int level);
void align_clocks_at_start(void);
void align_clocks_at_end(void);

static inline uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  if (count <= 0 || type == MPI_DATATYPE_NULL) return 0;
  PMPI_Type_size_x(type, &size);
  return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static inline uint64_t status_bytes(const MPI_Status *status) {
  MPI_Count bytes = 0;
  PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
  return bytes > 0 ? (uint64_t)bytes : 0;
}

SHARED void write_send(thread *t, MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type) {
  const communicator *on = communicator_of(comm);
  /* The library has yet to refuse these. */
  int is_valid = peer < on->peers && tag >= 0 && count >= 0 && (type != MPI_DATATYPE_NULL || count == 0);
  if (peer < 0 || !on->id || !is_valid) return;
  skip(t, SKIPPED_SEND, on->id, peer, tag);
  RECORD(t, SEND, on->id, (uint32_t)peer, (uint32_t)tag, bytes_of(count, type));
}

SHARED void write_receive(thread *t, uint32_t comm, const MPI_Status *status) {
  if (status->MPI_SOURCE < 0 || !comm) return;
  skip(t, SKIPPED_RECEIVE, comm, status->MPI_SOURCE, status->MPI_TAG);
  RECORD(t, RECEIVE, comm, (uint32_t)status->MPI_SOURCE, (uint32_t)status->MPI_TAG, status_bytes(status));
}

enum { RMA_PUT, RMA_GET, RMA_ATOMIC };
SHARED void write_rma(thread *t, MPI_Win window, int target, int kind, MPI_Count count, MPI_Datatype type) {
  uint32_t id = window_communicator(window)->id;
  if (target < 0 || !id) return;
  if (t->is_thinning) RECORD(t, WEIGHT, THINNED_SHARE), t->size[t->on] += THINNED_SHARE * OTF2_RECORD_BYTES;
  RECORD(t, RMA, id, (uint32_t)target, (uint32_t)kind, bytes_of(count, type));
}

enum { ALL_TARGETS = -1 };
static inline void write_lock(thread *t, MPI_Win window, int target, int is_exclusive) {
  uint32_t id = window_communicator(window)->id;
  if (id) RECORD(t, LOCK, id, (uint32_t)(target - ALL_TARGETS), (uint32_t)is_exclusive);
}

static inline void write_unlock(thread *t, MPI_Win window, int target) {
  uint32_t id = window_communicator(window)->id;
  if (id) RECORD(t, UNLOCK, id, (uint32_t)(target - ALL_TARGETS));
}

/* One call in this many has its cost measured, which then stands for each of the next. */
enum { AUDIT_PERIOD = 61, AUDIT_READINGS = 2, LONGEST_AUDIT = 2000 };

/* It goes around the library's own function, and around the whole wrapper. */
static inline void audit(thread *t) {
  if (UNLIKELY(t->is_audited)) t->audit = thread_now(t) - t->audit;
}

static inline void end_call(thread *t) {
  if (UNLIKELY(t->is_audited)) {
    audit(t);
    uint64_t readings = AUDIT_READINGS * rsc.reading_cost, measured = t->audit > readings ? t->audit - readings : 0;
    if (measured < LONGEST_AUDIT) t->call_cost = t->call_cost ? (3 * t->call_cost + measured) / 4 : measured;
    t->is_audited = 0;
  }
  t->cost += t->call_cost;
  if (UNLIKELY(t->leave - t->enter >= SHORTEST_SLEEP / 2) && rsc.samples) rsc_note_sleeps(t);
  release(t);
}

/* A call that may turn out to be an unsuccessful poll: nothing is written yet. Its stack is found before its time
 * begins, so that MPI is not charged with that. */
static inline thread *begin_call(int call, const void *caller) {
  thread *t = LOAD(rsc.state) == STATE_RUNNING ? acquire() : NULL;
  if (!t) return NULL;
  if (UNLIKELY(--t->until_audit < 0)) t->until_audit = AUDIT_PERIOD - 1, t->is_audited = 1, t->audit = thread_now(t);
  t->call = (uint32_t)call;
  t->stack = rsc.callers ? rsc_stack(t, caller) : 0;
  t->enter = tick(t);
  if (UNLIKELY(has_skipped) && t->on && t == rsc.main) define_skipped();
  return t;
}

static inline void write_call(thread *t, uint64_t enter) {
  prepare(t);
  write_stack(t, t->stack);
  RECORD(t, CALL, advance(t, enter), t->call);
}

SHARED thread *enter_call(int call, const void *caller) {
  thread *t = begin_call(call, caller);
  if (t) write_call(t, t->enter);
  return t;
}

static inline void count_call(thread *t) {
  t->leave = thread_now(t);
  t->totals[t->call].calls++;
  t->totals[t->call].time += t->leave - t->enter;
  stack_total *under = &t->profile[t->stack];
  if (!under->calls) under->call = t->call;
  if (under->call == t->call) under->calls++, under->time += t->leave - t->enter;
}

/* The records between this and `leave_call` happen at the call's end. */
SHARED void return_call(thread *t) {
  if (UNLIKELY(rsc.counters)) rsc_read_counters(t);
  count_call(t);
  RECORD(t, RETURN, advance(t, t->leave));
}

SHARED void leave_call(thread *t) {
  MARKER(t, LEAVE);
  t->size[t->on] -= OTF2_RECORD_BYTES;
  end_call(t);
}

/* Once the budget is spent, most one-sided calls are only counted. Samples tell their time, and a random few their bytes. */
static inline int thin_out(int call) {
  enum { THINNED_NANOSECONDS = 10 };
  thread *t = rsc_self;
  if (!t || t->inside || !(t->is_thinning = rsc.is_sampling && is_over_budget(t))) return 0;
  t->random = t->random * 6364136223846793005 + 1442695040888963407;
  if ((t->random >> 40) % THINNED_SHARE == 0 || LOAD(rsc.state) != STATE_RUNNING) return 0;
  acquire();
  t->totals[call].calls++;
  t->thinned_calls++;
  t->cost += THINNED_NANOSECONDS;
  t->call = (uint32_t)call;
  STORE(t->is_in_thinned_call, 1);
  return 1;
}

static inline int end_thinned(int result) {
  STORE(rsc_self->is_in_thinned_call, 0);
  release(rsc_self);
  return result;
}

/* The time that the polls before this call took. A gap too short for work is the loop itself. */
static inline uint64_t polled_time(const thread *t) {
  enum { TIGHT_NANOSECONDS = 1000 };
  uint64_t gap = t->enter - t->polls.leave;
  return t->polls.count ? t->polls.busy + (gap < TIGHT_NANOSECONDS ? gap : 0) : 0;
}

SHARED void miss_poll(thread *t) {
  uint64_t before = polled_time(t);
  int is_tight = t->polls.count && before > t->polls.busy;
  if (t->polls.count++ == 0) {
    t->polls.call = t->call;
    t->polls.sampled_busy = 0;
    t->polls.stack = t->stack;
  }
  count_call(t);
  t->polls.busy = before + t->leave - t->enter;
  t->polls.leave = t->leave;
  /* A tight loop of polls waits, and loses nothing by fewer turns. */
  if (is_tight) t->cost -= t->call_cost;
  end_call(t);
}

/* A successful poll takes in the unsuccessful ones before it, so the whole loop reads as one wait. */
SHARED void hit_poll(thread *t) {
  uint64_t before = polled_time(t);
  t->polls.count = 0;
  write_call(t, t->enter - before);
  return_call(t);
}

#endif
