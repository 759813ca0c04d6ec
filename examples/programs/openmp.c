/* A statically scheduled loop whose second half costs more: with two threads, thread 0 waits 50 ms a step.
 * usage: OMP_NUM_THREADS=2 openmp STEPS */
#include "work.h"

void update_block(int block) { work(block < 2 ? 0.005 : 0.03); }

void time_step(void) {
  double local = 1, global;
#pragma omp parallel for schedule(static)
  for (int block = 0; block < 4; block++) update_block(block);
  MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  for (int step = 0; step < atoi(argv[1]); step++) time_step();
  return MPI_Finalize();
}
