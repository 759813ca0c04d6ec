"""An mpi4py program with marked regions. Rank 1 spends 50 ms a step longer in "assemble".

usage: python3 regions.py STEPS [SLOWDOWN]
"""
import sys
import time

from mpi4py import MPI
from rankscope import region

world = MPI.COMM_WORLD
slowdown = float(sys.argv[2]) if len(sys.argv) > 2 else 1
for step in range(int(sys.argv[1])):
    with region("assemble"):
        time.sleep(slowdown * (0.06 if world.rank == 1 else 0.01))
    with region("exchange"):
        world.sendrecv({"step": step}, dest=(world.rank + 1) % world.size, source=(world.rank - 1) % world.size)
    with region("solve"):
        time.sleep(slowdown * 0.005)
        world.allreduce(1.0)
