/* Every kind of communication, on 4 ranks. Each point-to-point case sends one message round the ring, whose size in
 * bytes names the case. */
#include <mpi.h>
#include <stdlib.h>

static int rank, size, next, previous;
static char out[4096], in[4][4096];
#define WORLD MPI_COMM_WORLD

static void send_modes(void) {
  static char room[4096];
  MPI_Request requests[8];
  void *detached;
  int bytes;
  MPI_Buffer_attach(room, sizeof room);
  for (int tag = 0; tag < 4; tag++) MPI_Irecv(in[tag], 99, MPI_BYTE, previous, tag, WORLD, &requests[tag]);
  MPI_Barrier(WORLD);
  MPI_Send(out, 1, MPI_BYTE, next, 0, WORLD);
  MPI_Ssend(out, 2, MPI_BYTE, next, 1, WORLD);
  MPI_Bsend(out, 3, MPI_BYTE, next, 2, WORLD);
  MPI_Rsend(out, 4, MPI_BYTE, next, 3, WORLD);
  for (int left = 4, index; left > 0; left--) MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);

  for (int at = 0; at < 4; at++) MPI_Irecv(in[at], 99, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[at]);
  MPI_Barrier(WORLD);
  MPI_Isend(out, 5, MPI_BYTE, next, 0, WORLD, &requests[4]);
  MPI_Issend(out, 6, MPI_BYTE, next, 1, WORLD, &requests[5]);
  MPI_Ibsend(out, 7, MPI_BYTE, next, 2, WORLD, &requests[6]);
  MPI_Irsend(out, 8, MPI_BYTE, next, 3, WORLD, &requests[7]);
  for (int done = 0, indices[8]; done != MPI_UNDEFINED;) MPI_Waitsome(8, requests, &done, indices, MPI_STATUSES_IGNORE);
  MPI_Buffer_detach(&detached, &bytes);
}

static void start_pair(int bytes, MPI_Request requests[2]) {
  MPI_Irecv(in[0], 99, MPI_BYTE, previous, bytes, WORLD, &requests[0]);
  MPI_Isend(out, bytes, MPI_BYTE, next, bytes, WORLD, &requests[1]);
}

static void test_forms(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  int flag, index, done = 0, indices[2];
  start_pair(9, requests);
  for (int at = 0; at < 2; at += flag) MPI_Test(&requests[at], &flag, MPI_STATUS_IGNORE);
  start_pair(10, requests);
  do MPI_Testall(2, requests, &flag, statuses);
  while (!flag);
  if (statuses[0].MPI_SOURCE != previous) abort();
  start_pair(11, requests);
  do MPI_Testany(2, requests, &index, &flag, MPI_STATUS_IGNORE);
  while (!flag || index != MPI_UNDEFINED);
  start_pair(12, requests);
  while (done != MPI_UNDEFINED) MPI_Testsome(2, requests, &done, indices, statuses);
}

static void probes(void) {
  MPI_Request sends[3], receive;
  MPI_Message message;
  int flag = 0;
  for (int at = 0; at < 3; at++) MPI_Isend(out, 13 + at, MPI_BYTE, next, 13 + at, WORLD, &sends[at]);
  while (!flag) MPI_Iprobe(MPI_ANY_SOURCE, 13, WORLD, &flag, MPI_STATUS_IGNORE);
  MPI_Recv(in[0], 99, MPI_BYTE, previous, 13, WORLD, MPI_STATUS_IGNORE);
  MPI_Mprobe(previous, 14, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(in[0], 99, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  for (flag = 0; !flag;) MPI_Improbe(previous, 15, WORLD, &flag, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in[0], 99, MPI_BYTE, &message, &receive);
  MPI_Wait(&receive, MPI_STATUS_IGNORE);
  for (int at = 0; at < 3; at++) MPI_Request_free(&sends[at]);
}

static void exchanges(void) {
  MPI_Request requests[2];
  MPI_Sendrecv_replace(in[0], 4, MPI_INT, next, 0, previous, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(out, 99, MPI_BYTE, MPI_PROC_NULL, 0, in[0], 99, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(in[0], 99, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[0]);
  MPI_Isend(out, 99, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
#if MPI_VERSION >= 4
  MPI_Isendrecv_c(out, 17, MPI_BYTE, next, 17, in[0], 17, MPI_BYTE, previous, 17, WORLD, &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
#else
  MPI_Sendrecv(out, 17, MPI_BYTE, next, 17, in[0], 99, MPI_BYTE, previous, 17, WORLD, MPI_STATUS_IGNORE);
#endif
}

/* Rank r sends 100 * (r + 1) + p bytes to rank p in the v form, and 18 bytes to its successor as its neighbour. */
static void collectives(void) {
  int counts[4], expected[4], offsets[4] = {0, 1000, 2000, 3000}, one = 1, sum;
  MPI_Request request;
  MPI_Comm ring;
  for (int peer = 0; peer < size; peer++) counts[peer] = 100 * (rank + 1) + peer, expected[peer] = 100 * (peer + 1) + rank;
  MPI_Alltoallv(out, counts, offsets, MPI_BYTE, in, expected, offsets, MPI_BYTE, WORLD);
  MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  /* What only the root needs is invalid elsewhere. */
  if (rank == 2) MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, expected, offsets, MPI_BYTE, 2, WORLD);
  else MPI_Gatherv(out, counts[2], MPI_BYTE, NULL, NULL, NULL, MPI_DATATYPE_NULL, 2, WORLD);
  MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0, &ring);
  MPI_Neighbor_alltoall(out, 18, MPI_BYTE, in, 18, MPI_BYTE, ring);
  MPI_Comm_free(&ring);
}

/* Ranks 0 and 2 face ranks 1 and 3, so the successor of an even rank has its number, and of an odd one the other. */
static void communicators(void) {
  MPI_Comm half, bridge, copy;
  MPI_Request request;
  int own = rank / 2, odd = rank % 2;
  MPI_Comm_split(WORLD, odd, rank, &half);
  MPI_Intercomm_create(half, 0, WORLD, !odd, 7, &bridge);
  MPI_Sendrecv(out, 19, MPI_BYTE, odd ? !own : own, 0, in[0], 99, MPI_BYTE, odd ? own : !own, 0, bridge, MPI_STATUS_IGNORE);
  MPI_Bcast(out, 8, MPI_BYTE, odd ? 1 : own ? MPI_ROOT : MPI_PROC_NULL, bridge);
  MPI_Comm_idup(WORLD, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Sendrecv(out, 20, MPI_BYTE, next, 0, in[0], 99, MPI_BYTE, previous, 0, copy, MPI_STATUS_IGNORE);
  MPI_Comm_free(&copy), MPI_Comm_free(&bridge), MPI_Comm_free(&half);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank), MPI_Comm_size(WORLD, &size);
  next = (rank + 1) % size, previous = (rank + size - 1) % size;
  send_modes(), test_forms(), probes(), exchanges(), collectives(), communicators();
  return MPI_Finalize();
}
