/* The bytes of a collective, as Score-P counts them: to and from every member, itself included unless the data stay
 * in place. Arguments that matter only at the root are not looked at elsewhere, since they may be anything. */
#include "layer.h"

uint64_t block_bytes(blocks of, int member) {
  MPI_Count count = of.count;
  if (of.each.width == sizeof(int)) count = ((const int *)of.each.values)[member];
  else if (of.each.width) count = ((const MPI_Count *)of.each.values)[member];
  return bytes_of(count, of.types ? of.types[member] : of.type);
}

static int is_in_place(blocks of) { return of.buffer == MPI_IN_PLACE; }

static void write_share(thread *t, const communicator *on, int member, uint64_t bytes) {
  if (t && on->id && bytes) RECORD(t, SHARE, on->id, (uint32_t)member, bytes);
}

/* The sum over `members` but for `left_out`. With `t`, each block that has a count of its own is a share. */
static uint64_t sum(thread *t, const communicator *on, blocks of, int members, int left_out) {
  if (!of.each.width) return block_bytes(of, 0) * (uint64_t)(members - (left_out >= 0));
  uint64_t total = 0;
  for (int member = 0; member < members; member++) {
    uint64_t bytes = member == left_out ? 0 : block_bytes(of, member);
    write_share(t, on, member, bytes);
    total += bytes;
  }
  return total;
}

static int is_root(const communicator *on, int root) { return on->is_inter ? root == MPI_ROOT : root == on->rank; }

static collective rooted(int operation, const communicator *on, int root) {
  return (collective){on->id, operation, root >= 0 ? root : root == MPI_ROOT ? OWN_ROOT : NO_ROOT, 0, 0};
}

collective from_root(thread *t, int operation, MPI_Comm comm, int root, blocks sent, blocks received) {
  const communicator *on = communicator_of(comm);
  collective result = rooted(operation, on, root);
  if (is_root(on, root)) result.sent = sum(t, on, sent, on->peers, is_in_place(received) ? on->rank : -1);
  if (root >= 0 && !is_in_place(received)) result.received = block_bytes(received, 0);
  return result;
}

collective to_root(thread *t, int operation, MPI_Comm comm, int root, blocks sent, blocks received) {
  const communicator *on = communicator_of(comm);
  collective result = rooted(operation, on, root);
  if (is_root(on, root)) result.received = sum(NULL, on, received, on->peers, is_in_place(sent) ? on->rank : -1);
  if (root >= 0 && !is_in_place(sent)) result.sent = block_bytes(sent, 0);
  if (root >= 0 && received.each.width) write_share(t, on, root, result.sent);
  return result;
}

/* Every member gets the same block, so the shares follow from the sum and are not written. */
collective all_gather(thread *t, int operation, MPI_Comm comm, blocks sent, blocks received) {
  const communicator *on = communicator_of(comm);
  collective result = meeting(operation, on);
  int in_place = is_in_place(sent);
  (void)t;
  result.sent = (in_place ? block_bytes(received, on->rank) : block_bytes(sent, 0)) * (uint64_t)(on->peers - in_place);
  result.received = sum(NULL, on, received, on->peers, in_place ? on->rank : -1);
  return result;
}

collective all_to_all(thread *t, int operation, MPI_Comm comm, blocks sent, blocks received) {
  const communicator *on = communicator_of(comm);
  collective result = meeting(operation, on);
  int left_out = is_in_place(sent) ? on->rank : -1;
  result.sent = sum(t, on, is_in_place(sent) ? received : sent, on->peers, left_out);
  result.received = sum(NULL, on, received, on->peers, left_out);
  return result;
}

collective reduce_scatter(thread *t, int operation, MPI_Comm comm, blocks sent) {
  const communicator *on = communicator_of(comm);
  collective result = meeting(operation, on);
  int in_place = is_in_place(sent);
  /* The counts are those of the own group, so across two groups they tell nothing of the peers' shares. */
  result.sent = sum(on->is_inter ? NULL : t, on, sent, on->size, in_place ? on->rank : -1);
  result.received = block_bytes(sent, on->rank) * (uint64_t)(on->peers - in_place);
  return result;
}

collective prefix_sum(thread *t, int operation, MPI_Comm comm, blocks sent) {
  const communicator *on = communicator_of(comm);
  collective result = meeting(operation, on);
  int own = operation == OPERATION_Scan && !is_in_place(sent);
  (void)t;
  result.sent = block_bytes(sent, 0) * (uint64_t)(on->size - on->rank - 1 + own);
  result.received = block_bytes(sent, 0) * (uint64_t)(on->rank + own);
  return result;
}

void end_collective(thread *t, collective done) {
  if (!done.comm) return;
  skip(t, SKIPPED_COLLECTIVE, done.comm, 0, 0);
  RECORD(t, COLLECTIVE_END, done.comm, (uint32_t)done.operation, (uint32_t)(done.root - OWN_ROOT), done.sent,
         done.received);
}
