/* What MPI 4 added, on 2 ranks.
 * usage: mpi4 CASE */
#include "../../../examples/programs/work.h"

static int rank, out[32], in[1000];
static MPI_Request requests[2];

/* Two messages of 8 bytes each way, into a larger buffer, the second to a receive of any tag. */
static void exchange(void) {
  for (int round = 0; round < 2; round++) {
    MPI_Isendrecv(out, 2, MPI_INT, !rank, 5 + round, in, 1000, MPI_INT, !rank, round ? MPI_ANY_TAG : 5, MPI_COMM_WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
}

/* The ranks first use two communicators with the same members in opposite orders. */
static void groups(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm both[2];
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  for (int at = 0; at < 2; at++) MPI_Comm_create_from_group(group, at ? "y" : "x", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &both[at]);
  MPI_Irecv(in, 4, MPI_INT, !rank, 1, both[rank], &requests[0]);
  MPI_Isend(out, 4, MPI_INT, !rank, 1, both[!rank], &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Comm_free(&both[0]), MPI_Comm_free(&both[1]), MPI_Group_free(&group);
  MPI_Session_finalize(&session);
}

/* Rank 0 is late with its last partition, twice. Rank 1 first polls for each partition, and then just waits. */
static void partitions(void) {
  if (rank == 0) MPI_Psend_init(out, 4, 8, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
  else MPI_Precv_init(in, 4, 8, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests);
  for (int round = 0; round < 2; round++) {
    MPI_Barrier(MPI_COMM_WORLD), MPI_Start(requests);
    if (rank == 0) MPI_Pready_range(0, 2, requests[0]), work(0.4), MPI_Pready(3, requests[0]);
    for (int part = 0, is_there = 0; rank == 1 && round == 0 && part < 4; part += is_there) MPI_Parrived(requests[0], part, &is_there);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(requests);
}

static void settings(void) {
  MPI_File file;
  MPI_Info info;
  MPI_Info_create(&info), MPI_Info_set(info, "cb_buffer_size", "65536");
  MPI_File_open(MPI_COMM_WORLD, "settings.tmp", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_set_info(file, info), MPI_File_set_atomicity(file, 0), MPI_File_close(&file);
  MPI_Comm_set_info(MPI_COMM_WORLD, info);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#define CASE(name) if (!strcmp(argv[1], #name)) name()
  CASE(exchange); CASE(groups); CASE(partitions); CASE(settings);
  return MPI_Finalize();
}
