/* Real arithmetic, the same on every rank: compute_forces does four times the work of integrate.
 * It is the program for --sample, and for ranks that share a core:
 * usage: mpirun -n 2 --bind-to none taskset -c 0 ./hotspot STEPS */
#include <mpi.h>
#include <stdlib.h>

#define ITERATE(rounds) for (int round = 0; round < (rounds); round++) state = state * 0.999 + 1

static volatile double state;

void compute_forces(void) { ITERATE(400000); }
void integrate(void) { ITERATE(100000); }

void sum_energy(void) {
  double local = state, global;
  MPI_Allreduce(&local, &global, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0; step < atoi(argv[1]); step++) compute_forces(), integrate(), sum_energy();
  return MPI_Finalize();
}
