"""Computes in a function and then meets the other ranks. It needs no package, so any Python can run it."""
import ctypes
import time

ctypes.CDLL("libmpich.so.12", ctypes.RTLD_GLOBAL)
mpi = ctypes.CDLL(None)
WORLD = 0x44000000


def größe():
    end = time.process_time() + 0.3
    while time.process_time() < end: sum(range(1000))


def step():
    größe()
    mpi.MPI_Barrier(WORLD)


mpi.MPI_Init(None, None)
step()
mpi.MPI_Finalize()
