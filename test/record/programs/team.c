/* Only the second thread computes, while the first waits for it. */
#include <mpi.h>
#include <omp.h>

static volatile double state;

void refine(void) {
  for (int round = 0; round < 20000000; round++) state = state * 0.999 + 1;
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  for (int step = 0; step < 8; step++) {
#pragma omp parallel
    if (omp_get_thread_num() == 1) refine();
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
