/* A ring exchange that hangs: in the last step, rank 0 sends with the wrong tag.
 * usage: deadlock STEPS
 * It never ends, so stop it with Ctrl-C or `timeout`. */
#include "work.h"

static int rank, size;

void exchange(int send_tag) {
  double out = 0, in;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(&in, 1, MPI_DOUBLE, (rank + size - 1) % size, 1, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&out, 1, MPI_DOUBLE, (rank + 1) % size, send_tag, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
  int steps = argc > 1 ? atoi(argv[1]) : 10;
  for (int step = 1; step <= steps; step++) {
    double local = 1, global;
    work(0.01);
    exchange(rank == 0 && step == steps ? 9 : 1);
    MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
