/* One of two coupled programs. Each is balanced in itself, and they exchange a field after every step.
 * Build it twice, as ocean and atmosphere, and give one a longer step:
 * usage: mpirun -n 2 ./ocean STEPS 0.06 : -n 2 ./atmosphere STEPS 0.01 */
#include "work.h"

static double field[2][1024];

void advance(double seconds, MPI_Comm model) {
  double local = 1, global;
  work(seconds);
  MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, model);
}

void couple(int partner) {
  MPI_Sendrecv(field[0], 1024, MPI_DOUBLE, partner, 1, field[1], 1024, MPI_DOUBLE, partner, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Comm model;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, rank < size / 2, rank, &model);
  for (int step = 0; step < atoi(argv[1]); step++) advance(atof(argv[2]), model), couple((rank + size / 2) % size);
  MPI_Comm_free(&model);
  return MPI_Finalize();
}
