/* Prints the mean seconds per MPI call of a ping-pong of 8 bytes. A round trip is four calls, one after the other.
 * On one rank it plays against itself, so that no cost can hide in the wait for the partner. */
#include <mpi.h>
#include <stdio.h>

enum { WARM_UP = 10000, ROUNDS = 300000 };

int main(int argc, char **argv) {
  int rank, size;
  double ball = 0, start = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int round = -WARM_UP; round < ROUNDS; round++) {
    if (round == 0) start = MPI_Wtime();
    for (int sender = 0; sender < 2; sender++) {
      int receiver = (sender + 1) % size;
      if (rank == sender % size) MPI_Send(&ball, 1, MPI_DOUBLE, receiver, 0, MPI_COMM_WORLD);
      if (rank == receiver) MPI_Recv(&ball, 1, MPI_DOUBLE, sender % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  if (rank == 0) printf("seconds %.12f\n", (MPI_Wtime() - start) / ROUNDS / 4);
  return MPI_Finalize();
}
