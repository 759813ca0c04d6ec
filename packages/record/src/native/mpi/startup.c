/* MPI_Init, MPI_Pcontrol and MPI_Finalize. The recorder's own communication happens inside the first and the last. */
#include "layer.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

thread *begin_init(int call, const void *caller) {
  thread *t = LOAD(rsc.state) == STATE_STARTING ? acquire() : NULL;
  if (!t) return NULL;
  rsc_before_init(t);
  t->call = (uint32_t)call;
  t->stack = rsc.callers ? rsc_stack(t, caller) : 0;
  t->enter = tick(t);
  write_call(t, t->enter);
  return t;
}

static void define_library(void) {
  /* Some libraries write more than their header promises, when the program runs with another build of them. */
  static char version[MPI_MAX_LIBRARY_VERSION_STRING + 16384];
  int length;
  if (PMPI_Get_library_version(version, &length) != MPI_SUCCESS) return;
  version[strcspn(version, ",\n")] = 0;
  rsc_define("library %s", version);
}

int end_init(thread *t, int result) {
  if (!t) return result;
  int rank = -1, size = 0, level = MPI_THREAD_SINGLE;
  MPI_Comm parent = MPI_COMM_NULL;
  if (result == MPI_SUCCESS) PMPI_Comm_get_parent(&parent);
  /* A spawned job has a world of its own, whose ranks would be taken for this one's. */
  int is_recorded = result == MPI_SUCCESS && parent == MPI_COMM_NULL;
  if (is_recorded) {
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    is_recorded = rsc_open_files(rank, size);
  }
  if (is_recorded) {
    PMPI_Query_thread(&level);
    is_multithreaded = level == MPI_THREAD_MULTIPLE;
    define_library();
    start_communicators();
    rsc_define("date %" PRIu64, rsc.shift = read_clock(CLOCK_REALTIME) - clock_now());
    if (rsc_are_all_recorded(rank)) align_clocks_at_start();
  }
  rsc_start(t, is_recorded);
  /* A job that dies at once still leaves its definitions. */
  if (LOAD(rsc.state) == STATE_RUNNING) rsc_flush();
  return_call(t);
  leave_call(t);
  return result;
}

void control(int level) {
  thread *t = LOAD(rsc.state) == STATE_RUNNING ? acquire() : NULL;
  if (t) rsc_control(t, level), release(t);
}

thread *begin_finalize(const void *caller) {
  enum { END_PHASE = -1, RESUME = 1 };
  control(END_PHASE);
  control(RESUME);
  thread *t = enter_call(CALL_Finalize, caller);
  if (t) rsc_note_final_usage();
  align_clocks_at_end();
  return t;
}

int end_finalize(thread *t, int result) {
  if (!t) return result;
  return_call(t);
  MARKER(t, LEAVE);
  rsc_finalize();
  release(t);
  return result;
}
