/* Put before an example with -include, it makes each thread say how long it slept by its own clock. */
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((no_instrument_function)) static inline void timed_sleep(const struct timespec *span, struct timespec *rest) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start), nanosleep(span, rest), clock_gettime(CLOCK_MONOTONIC, &end);
  dprintf(1, "thread %ld slept %f from %f\n", syscall(SYS_gettid), end.tv_sec - start.tv_sec + (end.tv_nsec - start.tv_nsec) / 1e9,
          start.tv_sec + start.tv_nsec / 1e9);
}

#define nanosleep timed_sleep
