/* The life of a recorded process. No signal is caught: a thread flushes the buffers, so a killed job loses little. */
#include "runtime.h"
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { FIRST_FLUSH_MS = 100, LAST_FLUSH_MS = 1000, THREAD_SCANS = 10 };
#define PROFILE_PERIOD UINT64_C(5000000000)

process rsc;
static int has_files;

static void disable(void) {
  STORE(rsc.state, STATE_DISABLED);
  has_files = 0;
  rsc_self = &ignored_thread;
}

static void leave_child(void) { unlock_objects(), disable(); }

__attribute__((constructor)) static void load(void) {
  rsc.origin = read_clock(CLOCK_MONOTONIC);
  if (!read_settings()) return;
  rsc.from = rsc.traces && !rsc.start_after ? 0 : NEVER;
  rsc.until = rsc.ending = NEVER;
  start_calibration();
  init_threads();
  STORE(rsc.state, STATE_STARTING);
}

static void *flush_regularly(void *unused) {
  rsc_self = &ignored_thread;
  uint64_t profile_due = PROFILE_PERIOD;
  for (int period = FIRST_FLUSH_MS, waited = 0; LOAD(rsc.state) != STATE_EXITED;) {
    /* Most programs start their threads early. */
    int pause = rsc.samples ? period / THREAD_SCANS : period;
    nanosleep(&(struct timespec){pause / 1000, pause % 1000 * 1000000L}, NULL);
    if (rsc.samples) refresh_objects(), list_threads(1);
    if ((waited += pause) < period) continue;
    note_usage();
    rsc_flush();
    if (clock_now() > profile_due) flush_profile(), profile_due = clock_now() + clock_now() / 20 + PROFILE_PERIOD;
    keep_binaries();
    STORE(background_cost, read_clock(CLOCK_THREAD_CPUTIME_ID));
    waited = 0;
    if (period < LAST_FLUSH_MS) period += FIRST_FLUSH_MS;
  }
  return unused;
}

/* It takes none of the program's signals. */
static void start_flusher(void) {
  sigset_t all, before;
  pthread_t flusher;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_create(&flusher, NULL, flush_regularly, NULL) == 0) pthread_detach(flusher);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void rsc_before_init(thread *t) {
  rsc.main = t;
  list_threads(1);
  if (rsc.callers || rsc.samples) find_python(), refresh_objects();
}

void rsc_start(thread *t, int is_recorded) {
  /* pthread_atfork is no part of the shared C library. */
  extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);
  if (!is_recorded) {
    disable();
    return;
  }
  has_files = 1;
  __register_atfork(lock_objects, unlock_objects, leave_child, NULL);
  end_calibration(t);
  start_io();
  describe_process();
  note_usage();
  note_team(t, 1);
  choose_counters();
  /* The threads that appeared during MPI_Init are the MPI library's own, and so is the code. */
  list_threads(0);
  miss_object();
  if (rsc.samples) refresh_objects(), start_sampling();
  rsc.started = clock_now();
  rsc_define("started %" PRIu64, rsc.started);
  uint64_t start = rsc.started + rsc.start_after;
  if (rsc.traces && rsc.duration) STORE(rsc.until, start + rsc.duration);
  if (rsc.traces && rsc.start_after) STORE(rsc.from, start);
  STORE(rsc.state, STATE_RUNNING);
  start_flusher();
}

void rsc_finalize(void) {
  STORE(rsc.state, STATE_FINALIZED);
  rsc_flush();
}

__attribute__((destructor)) static void unload(void) {
  if (LOAD(rsc.state) == STATE_STARTING) explain_unrecorded();
  if (!has_files) return;
  thread *t = acquire();
  if (t && t == rsc.main) write_time(t);
  STORE(rsc.paused, 1);
  if (rsc.state == STATE_FINALIZED) STORE(rsc.state, STATE_EXITED);
  /* A signal handler that calls exit may have interrupted this thread's own flush. */
  struct timespec deadline = {time(NULL) + (t ? 60 : 2), 0};
  if (pthread_mutex_timedlock(&file_lock, &deadline) != 0) return;
  pthread_mutex_unlock(&file_lock);
  rsc_flush();
  flush_profile();
  keep_binaries();
  /* The process must not end in the middle of one of the flusher's writes. */
  pthread_mutex_lock(&file_lock);
  close_files();
  pthread_mutex_unlock(&file_lock);
}
