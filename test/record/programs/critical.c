/* Two threads do all their work in one critical section, so half of their time is lost. */
#include <mpi.h>

static volatile double state;

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  for (int step = 0; step < 20; step++) {
#pragma omp parallel
#pragma omp critical
    for (int round = 0; round < 5000000; round++) state = state * 0.999 + 1;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
