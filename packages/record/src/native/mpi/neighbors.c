/* A neighbourhood collective is recorded as the messages that it stands for, under a tag of their own. */
#include "layer.h"
#include <stdlib.h>

struct neighborhood {
  uint32_t comm;
  int sources, count;
  struct { int peer; uint64_t bytes; } edges[]; /* the sources, then the destinations */
};

/* Returns the sources followed by the destinations, or NULL. */
static int *list_neighbors(MPI_Comm comm, int rank, int *sources, int *destinations) {
  int topology = MPI_UNDEFINED, dimensions = 0, is_weighted;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) PMPI_Cartdim_get(comm, &dimensions), *sources = *destinations = 2 * dimensions;
  else if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, rank, sources), *destinations = *sources;
  else if (topology == MPI_DIST_GRAPH) PMPI_Dist_graph_neighbors_count(comm, sources, destinations, &is_weighted);
  else return NULL;
  int count = *sources + *destinations, *peers = calloc(2 * (size_t)count + 1, sizeof *peers);
  if (!peers) return NULL;
  if (topology == MPI_DIST_GRAPH) {
    int *weights = peers + count;
    PMPI_Dist_graph_neighbors(comm, *sources, peers, weights, *destinations, peers + *sources, weights + *sources);
    return peers;
  }
  if (topology == MPI_GRAPH) PMPI_Graph_neighbors(comm, rank, *sources, peers);
  for (int axis = 0; axis < dimensions; axis++) PMPI_Cart_shift(comm, axis, 1, &peers[2 * axis], &peers[2 * axis + 1]);
  for (int at = 0; at < *sources; at++) peers[*sources + at] = peers[at];
  return peers;
}

request neighbor_request(MPI_Comm comm, blocks sent, blocks received) {
  const communicator *on = communicator_of(comm);
  int sources = 0, destinations = 0, *peers = on->id ? list_neighbors(comm, on->rank, &sources, &destinations) : NULL;
  neighborhood *all = peers ? malloc(sizeof *all + (size_t)(sources + destinations) * sizeof *all->edges) : NULL;
  if (all) *all = (neighborhood){on->id, 0, 0};
  for (int at = 0; all && at < sources + destinations; at++) {
    if (peers[at] < 0) continue;
    all->edges[all->count].peer = peers[at];
    all->edges[all->count++].bytes = at < sources ? block_bytes(received, at) : block_bytes(sent, at - sources);
    all->sources += at < sources;
  }
  free(peers);
  return (request){.kind = all ? REQUEST_NEIGHBORS : REQUEST_NONE, .neighbors = all};
}

void start_neighbors(thread *t, request *started) {
  const neighborhood *all = started->neighbors;
  started->id = t->on ? new_request_ids((uint64_t)all->count + 1) : 0;
  for (int at = 0; at < all->count; at++) {
    uint64_t id = started->id + (uint64_t)at;
    skip(t, at < all->sources ? SKIPPED_RECEIVE : SKIPPED_SEND, all->comm, all->edges[at].peer, NEIGHBOR_TAG);
    if (at < all->sources) RECORD(t, RECEIVE_POST, id);
    else RECORD(t, SEND_START, all->comm, (uint32_t)all->edges[at].peer, NEIGHBOR_TAG, all->edges[at].bytes, id);
  }
}

void complete_neighbors(thread *t, const request *done) {
  const neighborhood *all = done->neighbors;
  for (int at = 0; done->id && at < all->count; at++) {
    uint64_t id = done->id + (uint64_t)at;
    if (at >= all->sources) RECORD(t, SEND_COMPLETE, id);
    else RECORD(t, RECEIVE_COMPLETE, all->comm, (uint32_t)all->edges[at].peer, NEIGHBOR_TAG, all->edges[at].bytes, id);
  }
  if (!done->is_persistent) free(done->neighbors);
}
