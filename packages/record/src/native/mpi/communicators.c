/* Members agree on a communicator's identity without a message: it follows from its parent's, from how many were
 * made from that parent before, and from its first member. Each rank writes only its own place in it. */
#include "layer.h"
#include <inttypes.h>
#include <stdlib.h>

static communicator world, unrecorded;
static table comms = TABLE_OF(communicator *), files = TABLE_OF(communicator *), windows = TABLE_OF(communicator *);
/* How many communicators without a common parent there have been, by the hash of their members. */
static table orphans = TABLE_OF(uint64_t);
static MPI_Group world_group;
static uint32_t last_id;

static void define(communicator *comm, const char *name) {
  comm->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
  if (!rsc.traces || clock_now() >= LOAD(rsc.until)) return;
  rsc_define("communicator %u %" PRIx64 " %d %d %d %d %s", comm->id, comm->identity, comm->side, comm->rank, comm->size,
             comm->is_inter ? comm->peers : 0, name);
}

static communicator *find(table *in, uint64_t key) {
  table_lock(in);
  communicator **slot = table_find(in, key), *found = slot ? *slot : NULL;
  table_unlock(in);
  return found;
}

static void forget(table *in, uint64_t key) {
  table_lock(in);
  communicator **slot = table_find(in, key);
  if (slot) free(*slot), table_remove(in, slot);
  table_unlock(in);
}

/* Without an identity it is only remembered as one that is not recorded. */
static communicator *keep(table *in, uint64_t key, communicator comm, const char *name) {
  communicator *kept = malloc(sizeof *kept);
  if (!kept) return &unrecorded;
  *kept = comm;
  kept->id = 0;
  kept->children = 0;
  if (comm.identity) define(kept, name);
  table_lock(in);
  communicator **slot = table_add(in, key);
  if (slot) free(*slot), *slot = kept;
  table_unlock(in);
  return kept;
}

/* A hash of the world ranks of a group's first members, or 0 if one is from another job. It frees the group. */
static uint64_t hash_members(MPI_Group group, int count, int *leader) {
  uint64_t hash = 1;
  for (int member = 0, rank; member < count && hash; member++) {
    PMPI_Group_translate_ranks(group, 1, &member, world_group, &rank);
    if (member == 0) *leader = rank;
    hash = rank == MPI_UNDEFINED ? 0 : mix(hash, (uint64_t)rank);
  }
  PMPI_Group_free(&group);
  return hash;
}

/* Its identity is a hash of all its members, or just of the first of each group. */
static communicator inspect(MPI_Comm handle, int is_whole) {
  communicator comm = {0};
  MPI_Group group;
  int leader = 0, remote_leader = 0;
  PMPI_Comm_rank(handle, &comm.rank);
  PMPI_Comm_size(handle, &comm.size);
  PMPI_Comm_test_inter(handle, &comm.is_inter);
  PMPI_Comm_group(handle, &group);
  comm.peers = comm.size;
  comm.identity = hash_members(group, is_whole ? comm.size : 1, &leader);
  if (!comm.is_inter) return comm;
  PMPI_Comm_remote_size(handle, &comm.peers);
  PMPI_Comm_remote_group(handle, &group);
  uint64_t remote = hash_members(group, is_whole ? comm.peers : 1, &remote_leader);
  comm.identity = comm.identity && remote ? comm.identity + remote : 0;
  comm.side = leader > remote_leader;
  return comm;
}

static communicator *adopt(MPI_Comm created, const char *origin) {
  if (created == MPI_COMM_NULL) return &unrecorded;
  communicator comm = inspect(created, 1);
  table_lock(&orphans);
  uint64_t *count = comm.identity ? table_add(&orphans, comm.identity) : NULL;
  comm.identity = count ? mix(comm.identity, ++*count) : 0;
  table_unlock(&orphans);
  return keep(&comms, KEY(created), comm, origin);
}

static communicator *lookup(MPI_Comm handle) {
  if (handle == MPI_COMM_WORLD) return &world;
  communicator *found = find(&comms, KEY(handle));
  return found ? found : adopt(handle, handle == MPI_COMM_SELF ? "MPI_COMM_SELF" : "communicator");
}

/* The parent's members, under the identity of its next child. */
static communicator next_child(MPI_Comm handle) {
  communicator *parent = lookup(handle), child = *parent;
  if (parent->identity) child.identity = mix(parent->identity, __atomic_add_fetch(&parent->children, 1, __ATOMIC_RELAXED));
  return child;
}

void start_communicators(void) {
  PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
  world = inspect(MPI_COMM_WORLD, 0);
  define(&world, "MPI_COMM_WORLD");
}

const communicator *communicator_of(MPI_Comm comm) { return lookup(comm); }

const communicator *adopt_communicator(MPI_Comm created, const char *origin) { return adopt(created, origin); }

void derive_communicator(MPI_Comm parent, MPI_Comm created, const char *origin) {
  uint64_t identity = next_child(parent).identity;
  if (created == MPI_COMM_NULL) return;
  communicator comm = inspect(created, 0);
  comm.identity = identity && comm.identity ? mix(identity, comm.identity) : 0;
  keep(&comms, KEY(created), comm, origin);
}

/* It asks nothing of the new communicator, which after MPI_Comm_idup is not ready yet. */
void duplicate_communicator(MPI_Comm parent, MPI_Comm created, const char *origin) {
  keep(&comms, KEY(created), next_child(parent), origin);
}

const communicator *open_file(MPI_Comm parent, MPI_File file, const char *path) {
  return keep(&files, KEY(file), next_child(parent), path);
}

const communicator *open_window(MPI_Comm parent, MPI_Win window) {
  return keep(&windows, KEY(window), next_child(parent), "window");
}

const communicator *file_communicator(MPI_File file) {
  const communicator *found = find(&files, KEY(file));
  return found ? found : &unrecorded;
}

const communicator *window_communicator(MPI_Win window) {
  const communicator *found = find(&windows, KEY(window));
  return found ? found : &unrecorded;
}

void forget_communicator(MPI_Comm comm) { forget(&comms, KEY(comm)); }

void forget_file(MPI_File file) { forget(&files, KEY(file)); }

void forget_window(MPI_Win window) { forget(&windows, KEY(window)); }
