/* Measures how far each node's clock is from that of rank 0's node. The ranks of one node share theirs.
 * This is the recorder's only communication, and it starts only if every rank is known to record. */
#include "layer.h"
#include <inttypes.h>

enum { ROUNDS = 10 };

static MPI_Comm node = MPI_COMM_NULL, leaders = MPI_COMM_NULL;
static int64_t first_origin;

static int64_t monotonic(void) { return (int64_t)read_clock(CLOCK_MONOTONIC); }

/* The quickest of several round trips bounds the error best. */
static int64_t ask_first_node(void) {
  int64_t offset = 0, quickest = INT64_MAX, theirs;
  PMPI_Recv(NULL, 0, MPI_BYTE, 0, 0, leaders, MPI_STATUS_IGNORE);
  for (int round = 0; round < ROUNDS; round++) {
    int64_t start = monotonic();
    PMPI_Sendrecv(NULL, 0, MPI_BYTE, 0, 0, &theirs, 1, MPI_INT64_T, 0, 0, leaders, MPI_STATUS_IGNORE);
    int64_t trip = monotonic() - start;
    if (trip < quickest) quickest = trip, offset = theirs - start - trip / 2;
  }
  return offset;
}

static void answer_nodes(int nodes) {
  for (int other = 1; other < nodes; other++) {
    PMPI_Send(NULL, 0, MPI_BYTE, other, 0, leaders);
    for (int round = 0; round < ROUNDS; round++) {
      PMPI_Recv(NULL, 0, MPI_BYTE, other, 0, leaders, MPI_STATUS_IGNORE);
      int64_t now = monotonic();
      PMPI_Send(&now, 1, MPI_INT64_T, other, 0, leaders);
    }
  }
}

/* A line says that at this time of the rank, rank 0's time was that much greater. */
static int64_t align(void) {
  int64_t measured[2] = {monotonic(), 0};
  if (leaders != MPI_COMM_NULL) {
    int leader, nodes;
    PMPI_Comm_rank(leaders, &leader);
    PMPI_Comm_size(leaders, &nodes);
    if (leader == 0) answer_nodes(nodes);
    else measured[1] = ask_first_node();
    measured[0] = monotonic();
  }
  if (node != MPI_COMM_NULL) PMPI_Bcast(measured, 2, MPI_INT64_T, 0, node);
  int64_t origin = (int64_t)rsc.origin;
  rsc_define("clock %" PRId64 " %" PRId64, measured[0] - origin, measured[1] + origin - first_origin);
  return measured[1] + origin - first_origin;
}

void align_clocks_at_start(void) {
  int rank, size, node_rank, node_size;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &size);
  first_origin = (int64_t)rsc.origin;
  PMPI_Bcast(&first_origin, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
  PMPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
  PMPI_Comm_rank(node, &node_rank);
  PMPI_Comm_size(node, &node_size);
  if (node_size == size) PMPI_Comm_free(&node);
  else PMPI_Comm_split(MPI_COMM_WORLD, node_rank == 0 ? 0 : MPI_UNDEFINED, rank, &leaders);
  rsc.shift = (uint64_t)align();
  /* The nodes were measured one after the other, and the program should not start staggered. */
  if (node != MPI_COMM_NULL) PMPI_Barrier(MPI_COMM_WORLD);
}

void align_clocks_at_end(void) {
  if (node == MPI_COMM_NULL) return;
  align();
  PMPI_Comm_free(&node);
  if (leaders != MPI_COMM_NULL) PMPI_Comm_free(&leaders);
}
