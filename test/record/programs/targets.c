/* Two ranks with equal work fetch from each other, each while the other is in a long piece of its work. */
#include <mpi.h>
#include <time.h>

__attribute__((noinline)) void integrals(long milliseconds) {
  nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
  __asm__ volatile("");
}

int main(int argc, char **argv) {
  int rank, cell = 0, value;
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);
  for (int step = 0; step < 8; step++) {
    for (int piece = 0; piece < 4; piece++) {
      MPI_Get(&value, 1, MPI_INT, !rank, 0, 1, MPI_INT, window);
      MPI_Win_flush(!rank, window);
      integrals(piece % 2 == rank ? 30 : 10);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
