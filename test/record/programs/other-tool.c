/* Another profiling library, as a computing centre preloads one. */
#include <mpi.h>
#include <stdio.h>

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
  puts("the other tool"), fflush(stdout);
  return PMPI_Wait(request, status);
}
