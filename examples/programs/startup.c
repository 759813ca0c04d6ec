/* Rank 0 reads the input for 2 s while the others wait. In each of the short steps after it, rank 1 works
 * 15 ms and the others 5 ms. The start-up dominates a short run, and the imbalance a real one.
 * usage: startup STEPS */
#include "work.h"

static int rank;

void read_input(void) {
  int cells = 1000;
  if (rank == 0) work(2.0 / SLOWDOWN); /* only the steps are slowed down */
  MPI_Bcast(&cells, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

void move_particles(void) { work(rank == 1 ? 0.015 : 0.005); }

void time_step(void) {
  double local = 1, global;
  move_particles();
  MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double start = MPI_Wtime();
  read_input();
  for (int step = 0; step < atoi(argv[1]); step++) time_step();
  if (rank == 0) printf("seconds %.9f\n", MPI_Wtime() - start);
  return MPI_Finalize();
}
