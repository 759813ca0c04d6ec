// Rank 1 relaxes its grid five times as often as rank 0, and most of that time goes to the maths library.
#include <cmath>
#include <mpi.h>
#include <vector>

namespace model {
template <class Real> struct Grid {
  std::vector<Real> cells = std::vector<Real>(20000, 1);

  __attribute__((noinline)) Real relax(int sweeps) {
    Real sum = 0;
    for (int sweep = 0; sweep < sweeps; sweep++) {
      for (Real &cell : cells) sum += cell = std::exp(-cell);
    }
    return sum;
  }
};
}

int main(int argc, char **argv) {
  int rank;
  model::Grid<double> grid;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 10; step++) {
    double local = grid.relax(rank == 1 ? 250 : 50), global;
    MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
