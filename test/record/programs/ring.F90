! Each rank sends 3 integers to the next, through the binding that the preprocessor chooses.
module halo
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
contains
  subroutine exchange()
    integer :: rank, ranks, error, sent(3), received(3)
#ifdef F08
    type(MPI_Request) :: request
#else
    integer :: request
#endif
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    sent = 1
    call MPI_Irecv(received, 3, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, error)
    call MPI_Send(sent, 3, MPI_INTEGER, mod(rank + 1, ranks), 0, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Allreduce(MPI_IN_PLACE, received, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (any(received /= ranks)) error stop 'wrong sum'
  end subroutine
end module

program ring
  use halo
  integer :: error
  call MPI_Init(error)
  call exchange()
  call MPI_Finalize(error)
end program
