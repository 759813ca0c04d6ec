/* Prints the sum of all ranks, which its first collective makes: a non-blocking one, or with an argument one on a copy
 * of the world. Both would meet a collective that the recorder started on only some ranks. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, sum;
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(comm, &rank);
  if (argc > 1) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  printf("sum %d\n", sum), fflush(stdout);
  return MPI_Finalize();
}
