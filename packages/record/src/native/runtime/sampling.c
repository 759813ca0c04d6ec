/* Timer samples of every thread. Each timer counts its thread's CPU time, so it never cuts a sleep or a read short. */
#include "runtime.h"
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel rounds the period up to its own tick. */
enum { PERIOD_NANOSECONDS = 1000000, SHORTEST_SLEEP_NANOSECONDS = 100000, MAX_THREADS = 4096 };
#define SAMPLE_SIGNAL (SIGRTMIN + 5)

typedef struct {
  pid_t id;
  int is_wanted, has_timer, is_alive;
  int timer;
} task;

static task tasks[MAX_THREADS];
static int task_count;

static long count_sleeps(void) {
  struct rusage usage;
  return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void rsc_note_sleeps(thread *t) { t->sleeps = count_sleeps(); }

/* Samples say nothing of the time in which a thread was blocked, so the reader must know where there was any. */
void rsc_write_sleeps(thread *t) {
  if (!t->on || clock_now() - t->time < SHORTEST_SLEEP_NANOSECONDS) return;
  long before = t->sleeps;
  rsc_note_sleeps(t);
  if (t->sleeps != before) MARKER(t, SLEPT);
}

static void write_sample(thread *t, uint64_t cpu) {
  uint64_t now = tick(t);
  /* A tight polling loop is MPI's time, and a sample would cut it in two. */
  int is_polling = t->polls.count > 1 && now - t->polls.leave < 50000 && t->polls.busy > cpu / 2;
  if (!t->on || is_polling) return;
  uint32_t stack = rsc_capture_stack(1);
  prepare(t);
  RECORD(t, SAMPLE, advance(t, now), stack, cpu);
  t->size[1] += 2 * OTF2_RECORD_BYTES;
}

static void take_sample(int signal) {
  int program_errno = errno;
  (void)signal;
  thread *t = acquire(), *self = rsc_self;
  uint64_t cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
  uint64_t used = self && self->sample_cpu ? cpu - self->sample_cpu : PERIOD_NANOSECONDS;
  if (self && self != &ignored_thread) self->sample_cpu = cpu;
  if (t) {
    int is_waiting = LOAD(t->barrier) && !t->task;
    if (LOAD(rsc.state) == STATE_RUNNING && !is_waiting && has_room_now(t)) write_sample(t, used);
    release(t);
  }
  errno = program_errno;
}

static int start_timer(task *target) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
  struct itimerspec period = {{0, PERIOD_NANOSECONDS}, {0, PERIOD_NANOSECONDS}};
  event._sigev_un._tid = target->id;
  return syscall(SYS_timer_create, cpu_clock_of(target->id), &event, &target->timer) == 0 &&
         syscall(SYS_timer_settime, target->timer, 0, &period, NULL) == 0;
}

static void scan_tasks(int are_new_ones_wanted) {
  DIR *folder = opendir("/proc/self/task");
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder));) {
    int at = 0, id = atoi(entry->d_name);
    while (at < task_count && tasks[at].id != id) at++;
    if (id <= 0 || at == MAX_THREADS) continue;
    if (at == task_count) tasks[task_count++] = (task){.id = id, .is_wanted = are_new_ones_wanted};
    tasks[at].is_alive = 1;
  }
  closedir(folder);
  for (int at = task_count - 1; at >= 0; at--) {
    if (!tasks[at].is_alive && tasks[at].has_timer) syscall(SYS_timer_delete, tasks[at].timer);
    if (!tasks[at].is_alive) tasks[at] = tasks[--task_count];
    tasks[at].is_alive = 0;
  }
}

static void start_timers(void) {
  for (task *next = tasks; next < tasks + task_count; next++) {
    if (next->is_wanted && !next->has_timer) next->is_wanted = next->has_timer = start_timer(next);
  }
}

void list_program_threads(void) { scan_tasks(1); }

/* The threads that appeared during MPI_Init are the MPI library's own. */
void start_sampling(void) {
  struct sigaction action = {.sa_handler = take_sample, .sa_flags = SA_RESTART};
  /* The unwinder sets itself up on first use, which must not happen in the handler. */
  rsc_capture_stack(1);
  sigaction(SAMPLE_SIGNAL, &action, NULL);
  scan_tasks(0);
  start_timers();
  if (!tasks[0].has_timer) rsc_define("no-samples %s", strerror(errno));
}

void sample_new_threads(void) {
  scan_tasks(1);
  start_timers();
}
