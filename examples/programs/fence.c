/* Each rank puts its boundary into its neighbour's window. Rank 1 takes 50 ms longer to reach the fence.
 * usage: fence STEPS */
#include "work.h"

enum { CELLS = 512 };
static int rank, size;
static double boundary[CELLS];

void solve(void) { work(0.01); }
void refine_boundary(void) { if (rank == 1) work(0.05); }

void exchange(MPI_Win window) {
  MPI_Put(boundary, CELLS, MPI_DOUBLE, (rank + 1) % size, 0, CELLS, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
}

int main(int argc, char **argv) {
  MPI_Win window;
  double *halo;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_allocate(sizeof boundary, sizeof *halo, MPI_INFO_NULL, MPI_COMM_WORLD, &halo, &window);
  MPI_Win_fence(0, window);
  for (int step = 0; step < atoi(argv[1]); step++) solve(), refine_boundary(), exchange(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
