/* Follows each request from its start to the Wait or Test that completes it. */
#include "layer.h"
#include <stdlib.h>

static table requests = TABLE_OF(request), partitioned = TABLE_OF(request), messages = TABLE_OF(uint32_t);
static uint64_t next_id = 1;
int has_cancelled;

uint64_t new_request_ids(uint64_t count) {
  if (is_multithreaded) return __atomic_fetch_add(&next_id, count, __ATOMIC_RELAXED);
  return (next_id += count) - count;
}

request send_request(MPI_Comm comm, int peer, int tag, MPI_Count count, MPI_Datatype type) {
  uint32_t id = communicator_of(comm)->id;
  return (request){.kind = id && peer >= 0 ? REQUEST_SEND : REQUEST_NONE, .message = {id, peer, tag, bytes_of(count, type)}};
}

request receive_request(uint32_t comm, int peer) {
  return (request){.kind = comm && peer != MPI_PROC_NULL ? REQUEST_RECEIVE : REQUEST_NONE, .message = {.comm = comm}};
}

/* A receive whose status is not looked at. */
request known_receive(MPI_Comm comm, int peer, int tag, uint64_t bytes) {
  uint32_t id = communicator_of(comm)->id;
  return (request){.kind = receive_request(id, peer).kind, .has_envelope = 1, .message = {id, peer, tag, bytes}};
}

/* The receiving half of MPI_Isendrecv. MPICH gives it the status of some earlier request, so there the exchange is
 * taken to be symmetric where the call leaves that open. If it is not, the messages are reported as unmatched. */
request exchange_request(MPI_Comm comm, int peer, int tag, uint64_t room, int sent_tag, uint64_t sent) {
  request planned = known_receive(comm, peer, tag == MPI_ANY_TAG ? sent_tag : tag, sent < room ? sent : room);
#ifdef OPEN_MPI
  planned.has_envelope = 0;
#endif
  return planned;
}

request collective_request(collective planned) {
  return (request){.kind = planned.comm ? REQUEST_COLLECTIVE : REQUEST_NONE, .collective = planned};
}

request start_request(thread *t, request planned) {
  if (planned.kind == REQUEST_NONE) return planned;
  planned.is_active = 1;
  planned.id = t->on ? new_request_ids(1) : 0;
  if (planned.kind == REQUEST_SEND) {
    skip(t, SKIPPED_SEND, planned.message.comm, planned.message.peer, planned.message.tag);
    RECORD(t, SEND_START, planned.message.comm, (uint32_t)planned.message.peer, (uint32_t)planned.message.tag,
           planned.message.bytes, planned.id);
  } else if (planned.kind == REQUEST_COLLECTIVE) {
    skip(t, SKIPPED_COLLECTIVE, planned.collective.comm, 0, 0);
    RECORD(t, COLLECTIVE_START, planned.id, planned.collective.comm);
  } else if (planned.kind == REQUEST_RECEIVE) RECORD(t, RECEIVE_POST, planned.id);
  else start_neighbors(t, &planned);
  return planned;
}

static void complete_receive(thread *t, const request *done, const MPI_Status *status) {
  uint32_t comm = done->message.comm;
  int peer = done->has_envelope ? done->message.peer : status->MPI_SOURCE;
  int tag = done->has_envelope ? done->message.tag : status->MPI_TAG;
  uint64_t bytes = done->has_envelope ? done->message.bytes : status_bytes(status);
  if (peer < 0) return;
  skip(t, SKIPPED_RECEIVE, comm, peer, tag);
  /* One that was posted while tracing was off reads as a blocking receive. */
  if (done->id) RECORD(t, RECEIVE_COMPLETE, comm, (uint32_t)peer, (uint32_t)tag, bytes, done->id);
  else RECORD(t, RECEIVE, comm, (uint32_t)peer, (uint32_t)tag, bytes);
}

/* Without a status, nothing is known of a receive. */
void complete_request(thread *t, request *done, const MPI_Status *status) {
  int is_cancelled = 0;
  if (!done->is_active) return;
  done->is_active = 0;
  if (status && LOAD(has_cancelled) && done->kind <= REQUEST_RECEIVE) PMPI_Test_cancelled(status, &is_cancelled);
  if (done->kind == REQUEST_NEIGHBORS) complete_neighbors(t, done);
  else if (done->kind == REQUEST_RECEIVE && !is_cancelled) {
    if (status) complete_receive(t, done, status);
  } else if (!done->id) return;
  else if (is_cancelled) RECORD(t, CANCELLED, done->id);
  else if (done->kind == REQUEST_SEND) RECORD(t, SEND_COMPLETE, done->id);
  else {
    const collective *op = &done->collective;
    RECORD(t, COLLECTIVE_COMPLETE, op->comm, (uint32_t)op->operation, (uint32_t)(op->root - OWN_ROOT), op->sent,
           op->received, done->id);
  }
}

/* Libraries hand out one shared handle for operations that finished at once. A second of those is complete here. */
static void keep(thread *t, request kept, MPI_Request handle) {
  if (kept.kind == REQUEST_NONE) return;
  table_lock(&requests);
  request *slot = table_add(&requests, KEY(handle));
  int is_shared = slot && slot->kind != REQUEST_NONE && kept.kind != REQUEST_RECEIVE && !kept.is_persistent;
  if (slot && !is_shared) *slot = kept;
  table_unlock(&requests);
  if (is_shared) complete_request(t, &kept, NULL);
}

static request take(MPI_Request handle) {
  request taken = {0};
  table_lock(&requests);
  request *slot = table_find(&requests, KEY(handle));
  if (slot) taken = *slot, table_remove(&requests, slot);
  table_unlock(&requests);
  return taken;
}

void track_request(thread *t, request started, MPI_Request handle) { keep(t, started, handle); }

void keep_persistent(request planned, MPI_Request handle) {
  planned.is_persistent = 1;
  keep(NULL, planned, handle);
}

void start_persistent(thread *t, int count, const MPI_Request *handles) {
  for (int at = 0; at < count; at++) {
    request next = take(handles[at]);
    next.pending = next.partitions;
    next.arrived = 0;
    int is_deferred = next.kind == REQUEST_SEND && next.partitions;
    if (is_deferred) {
      table_lock(&partitioned);
      request *sending = table_add(&partitioned, KEY(handles[at]));
      if (sending) *sending = next;
      table_unlock(&partitioned);
    }
    keep(t, is_deferred ? next : start_request(t, next), handles[at]);
  }
}

void keep_partitioned(request planned, int partitions, MPI_Request handle) {
  planned.partitions = partitions;
  keep_persistent(planned, handle);
}

/* Several threads may mark partitions while another waits, which has taken the request out of the table. So the
 * partitions are counted in a table of their own. */
void mark_ready(thread *t, MPI_Request handle, int partitions) {
  table_lock(&partitioned);
  request *sending = table_find(&partitioned, KEY(handle)), last = {0};
  if (sending && (sending->pending -= partitions) == 0) last = *sending;
  table_unlock(&partitioned);
  last = start_request(t, last);
  complete_request(t, &last, NULL);
}

/* Of more than 64 partitions none is known to be the last, and the message arrives in the Wait or Test. */
int is_last_arrival(MPI_Request handle, int partition) {
  table_lock(&requests);
  request *receiving = table_find(&requests, KEY(handle));
  int is_new = receiving && receiving->is_active && receiving->partitions <= 64 && !(receiving->arrived >> partition & 1);
  if (is_new) receiving->arrived |= UINT64_C(1) << partition;
  int is_last = is_new && --receiving->pending == 0;
  table_unlock(&requests);
  return is_last;
}

void complete_partitioned(thread *t, MPI_Request handle) {
  request done = take(handle);
  complete_request(t, &done, &(MPI_Status){0});
  keep(t, done, handle);
}

/* A send whose request is freed is not waited for. A cancelled receive is often freed rather than completed. */
void free_request(thread *t, MPI_Request handle) {
  request freed = take(handle);
  MPI_Status status;
  int is_done = 0;
  if (freed.kind == REQUEST_RECEIVE && freed.is_active) PMPI_Request_get_status(handle, &is_done, &status);
  complete_request(t, &freed, is_done ? &status : NULL);
  if (freed.kind == REQUEST_NEIGHBORS && freed.is_persistent) free(freed.neighbors);
}

void keep_message(MPI_Message message, MPI_Comm comm) {
  uint32_t id = communicator_of(comm)->id;
  table_lock(&messages);
  uint32_t *slot = message == MPI_MESSAGE_NO_PROC ? NULL : table_add(&messages, KEY(message));
  if (slot) *slot = id;
  table_unlock(&messages);
}

uint32_t take_message(MPI_Message message) {
  table_lock(&messages);
  uint32_t *slot = table_find(&messages, KEY(message)), id = slot ? *slot : 0;
  if (slot) table_remove(&messages, slot);
  table_unlock(&messages);
  return id;
}

/* Returns the statuses to hand to MPI. With several threads, a handle that this call frees may be given out again
 * before it returns, so the requests leave the table for that time. */
MPI_Status *begin_wait(wait_set *set, int count, const MPI_Request *handles, MPI_Status *statuses, int is_ignored) {
  size_t length = count > 0 && handles ? (size_t)count : 0;
  set->handles = set->small_handles;
  set->statuses = set->small_statuses;
  set->memory = set->taken = NULL;
  if (length > SMALL_WAIT || (is_multithreaded && length > 0)) {
    set->memory = malloc(length * (sizeof(request) + sizeof(MPI_Status) + sizeof(MPI_Request)));
    if (!set->memory) length = is_ignored = 0;
  }
  if (set->memory) {
    set->handles = (MPI_Request *)((request *)set->memory + length);
    set->statuses = (MPI_Status *)(set->handles + length);
    if (is_multithreaded) set->taken = set->memory;
  }
  set->count = (int)length;
  for (size_t at = 0; at < length; at++) set->handles[at] = handles[at];
  for (size_t at = 0; set->taken && at < length; at++) set->taken[at] = take(handles[at]);
  return set->statuses = is_ignored ? set->statuses : statuses;
}

/* Testing requests that are all null or inactive succeeds, but it is still an idle poll. */
int has_active(const wait_set *set) {
  for (int at = 0; at < set->count; at++) {
    const request *known = set->taken ? &set->taken[at] : table_find(&requests, KEY(set->handles[at]));
    if (set->handles[at] != MPI_REQUEST_NULL && (!known || !known->is_persistent || known->is_active)) return 1;
  }
  return 0;
}

/* The k-th status belongs to request `indices[k]`, or without indices to the k-th. */
void complete_some(thread *t, wait_set *set, int count, const int *indices, int result) {
  if (result != MPI_SUCCESS && result != MPI_ERR_IN_STATUS) return;
  for (int k = 0; k < count && k < set->count; k++) {
    int at = indices ? indices[k] : k;
    if (at < 0 || at >= set->count || (result != MPI_SUCCESS && set->statuses[k].MPI_ERROR == MPI_ERR_PENDING)) continue;
    request *done = set->taken ? &set->taken[at] : table_find(&requests, KEY(set->handles[at]));
    if (!done) continue;
    complete_request(t, done, &set->statuses[k]);
    if (done->is_persistent) continue;
    if (set->taken) done->kind = REQUEST_NONE;
    else table_remove(&requests, done);
  }
}

void end_wait(wait_set *set) {
  for (int at = 0; set->taken && at < set->count; at++) keep(rsc_self, set->taken[at], set->handles[at]);
  free(set->memory);
}
