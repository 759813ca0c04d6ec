/* Timer samples of every thread. Each timer counts its thread's CPU time, so it never cuts a sleep or a read short. */
#include "runtime.h"
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel rounds the period up to its own tick. */
enum { PERIOD_NANOSECONDS = 1000000, MAX_THREADS = 4096 };
/* Samples may take one part in this many of a thread's time. Its signal costs about as much as a handler cannot see. */
enum { SAMPLING_SHARE = 100, SIGNAL_NANOSECONDS = 3000, LONGEST_SAMPLE = 500000 };
#define SAMPLE_SIGNAL (SIGRTMIN + 5)

typedef struct {
  pid_t id;
  int is_wanted, has_timer, is_alive, timer;
} task;

static task tasks[MAX_THREADS];
static int task_count, sampled_process;
static pthread_mutex_t task_lock = PTHREAD_MUTEX_INITIALIZER;

static long count_sleeps(void) {
  struct rusage usage;
  return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_nvcsw : 0;
}

void rsc_note_sleeps(thread *t) {
  t->sleeps = count_sleeps();
  t->cost += SYSTEM_CALL_NANOSECONDS;
}

/* Samples say nothing of the time in which a thread was blocked, so the reader must know where there was any. */
void rsc_write_sleeps(thread *t) {
  long before = t->sleeps;
  rsc_note_sleeps(t);
  if (t->sleeps != before) MARKER(t, SLEPT);
}

static void write_sample(thread *t, const void *interrupted, uint64_t cpu) {
  uint64_t now = tick(t);
  uint32_t stack = sample_stack(t, interrupted);
  if (!stack) return;
  t->profile[stack].cpu += cpu;
  prepare(t);
  RECORD(t, SAMPLE, advance(t, now), stack, cpu);
  t->size[t->on] += 4 * OTF2_RECORD_BYTES;
  t->sample_cost = add_cost(t, thread_now(t) - now, LONGEST_SAMPLE);
}

static void take_sample(int signal, siginfo_t *information, void *interrupted) {
  int program_errno = errno;
  (void)signal, (void)information;
  thread *t = acquire(), *self = rsc_self;
  uint64_t cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
  uint64_t used = self && self->sample_cpu ? cpu - self->sample_cpu : PERIOD_NANOSECONDS;
  /* After a costly sample some are left out, and the next stands for them. */
  if (self && self != &ignored_thread && (!self->sample_cpu || used >= SAMPLING_SHARE * self->sample_cost)) {
    self->sample_cpu = cpu;
    int is_waiting = LOAD(self->barrier) && !self->task;
    /* A tight polling loop is MPI's time, and a sample would cut it in two. */
    is_waiting |= self->polls.count > 1 && self->polls.busy - self->polls.sampled_busy > used / 2;
    self->polls.sampled_busy = self->polls.busy;
    int is_seen = (t || LOAD(self->is_in_thinned_call)) && !is_waiting && LOAD(rsc.state) == STATE_RUNNING;
    if (is_seen && has_room_now(self)) write_sample(self, interrupted, used);
  }
  if (t) t->cost += SIGNAL_NANOSECONDS, release(t);
  errno = program_errno;
}

static int start_timer(task *target) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
  struct itimerspec period = {{0, PERIOD_NANOSECONDS}, {0, PERIOD_NANOSECONDS}};
  event._sigev_un._tid = target->id;
  return syscall(SYS_timer_create, cpu_clock_of(target->id), &event, &target->timer) == 0 &&
         syscall(SYS_timer_settime, target->timer, 0, &period, NULL) == 0;
}

static void stop_timer(task *target) {
  if (target->has_timer) syscall(SYS_timer_delete, target->timer);
  target->has_timer = 0;
}

void list_threads(int are_new_ones_wanted) {
  DIR *folder = opendir("/proc/self/task");
  if (!folder) return;
  pthread_mutex_lock(&task_lock);
  for (struct dirent *entry; (entry = readdir(folder));) {
    int at = 0, id = atoi(entry->d_name);
    while (at < task_count && tasks[at].id != id) at++;
    if (id <= 0 || at == MAX_THREADS) continue;
    if (at == task_count) tasks[task_count++] = (task){.id = id, .is_wanted = are_new_ones_wanted};
    tasks[at].is_alive = 1;
  }
  closedir(folder);
  for (int at = task_count - 1; at >= 0; at--) {
    if (!tasks[at].is_alive) stop_timer(&tasks[at]), tasks[at] = tasks[--task_count];
    else if (rsc.is_sampling && tasks[at].is_wanted && !tasks[at].has_timer) tasks[at].has_timer = start_timer(&tasks[at]);
    tasks[at].is_alive = 0;
  }
  pthread_mutex_unlock(&task_lock);
}

int is_foreign_thread(void) {
  int id = (int)syscall(SYS_gettid);
  for (int at = 0; at < LOAD(task_count); at++) {
    if (tasks[at].id == id) return !tasks[at].is_wanted;
  }
  return 0;
}

static int set_action(int signal, const struct sigaction *action, struct sigaction *old) {
  static int (*real)(int, const struct sigaction *, struct sigaction *);
  if (!real) real = dlsym(RTLD_NEXT, "sigaction");
  return real(signal, action, old);
}

void start_sampling(void) {
  struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_RESTART | SA_SIGINFO}, old;
  if (set_action(SAMPLE_SIGNAL, NULL, &old) != 0 || old.sa_handler != SIG_DFL) {
    rsc_define("no-samples the program uses the timer's signal");
    return;
  }
  set_action(SAMPLE_SIGNAL, &action, NULL);
  sampled_process = getpid();
  STORE(rsc.is_sampling, 1);
  list_threads(0);
  if (!tasks[0].has_timer) rsc_define("no-samples %s", strerror(errno));
}

/* A program that takes the signal for itself, or resets all signals, must get none of ours. */
static void give_way(int signal) {
  /* The child of a vfork shares this memory, but not the timers. */
  if (signal != SAMPLE_SIGNAL || getpid() != sampled_process || !__atomic_exchange_n(&rsc.is_sampling, 0, __ATOMIC_ACQ_REL)) return;
  pthread_mutex_lock(&task_lock);
  for (int at = 0; at < task_count; at++) stop_timer(&tasks[at]);
  pthread_mutex_unlock(&task_lock);
  /* That drops those that are pending. */
  set_action(signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
  set_action(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  rsc_define("no-samples the program uses the timer's signal");
}

EXPORT int sigaction(int signal, const struct sigaction *action, struct sigaction *old) {
  if (action) give_way(signal);
  return set_action(signal, action, old);
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
  static sighandler_t (*real)(int, sighandler_t);
  if (!real) real = dlsym(RTLD_NEXT, "signal");
  give_way(number);
  return real(number, handler);
}
