/* Five steps after a first evaluation of the forces. A solver in each takes 42 iterations in all. */
#include <mpi.h>
#include <time.h>

#define NAMED __attribute__((noinline))

NAMED void forces(int iterations) {
  int sum;
  MPI_Barrier(MPI_COMM_WORLD);
  for (int iteration = 0; iteration < iterations; iteration++) {
    nanosleep(&(struct timespec){0, 5000000}, NULL);
    MPI_Allreduce(&iteration, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
}

int main(int argc, char **argv) {
  static const int ITERATIONS[] = {7, 5, 6, 5, 7};
  MPI_Init(&argc, &argv);
  forces(12);
  for (int step = 0; step < 5; step++) {
    forces(ITERATIONS[step]);
    MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
