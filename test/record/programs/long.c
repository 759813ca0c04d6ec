/* In the last fifth of the steps, which is a third of the time, rank 1 refines for as long as both solve. Messages are
 * under way for most of each step. It prints how long it refined, and how long it ran, by its own clock.
 * usage: long STEPS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NAMED __attribute__((noinline))
static int rank;
static volatile double refined;

static inline __attribute__((always_inline)) void rest(void) { nanosleep(&(struct timespec){0, 200000}, NULL); }

NAMED void solve(void) {
#pragma omp parallel
  {
    rest();
#pragma omp barrier
  }
  refined += 0;
}

NAMED void refine(void) {
  double start = MPI_Wtime();
  rest();
  refined += MPI_Wtime() - start;
}

int main(int argc, char **argv) {
  static char out[100], in[100];
  int steps = atoi(argv[1]), provided, sum;
  MPI_Request requests[3];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double start = MPI_Wtime();
  for (int step = 0; step < steps; step++) {
    /* The size tells which message this is. */
    MPI_Isend(out, step % 100, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in, 100, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[2]);
    solve();
    if (rank == 1 && step >= steps * 4 / 5) refine();
    MPI_Allreduce(&step, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  }
  if (rank == 1) printf("refined %f of %f\n", refined, MPI_Wtime() - start);
  return MPI_Finalize();
}
