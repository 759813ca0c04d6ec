/* What is known of the process as a whole: its program, where it runs, and its totals. */
#include "runtime.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_CPUS = 8192, WORD_BITS = 64 };

/* The union over the main thread and the threads of its teams, which OpenMP may each bind to one core. */
static uint64_t affinity[MAX_CPUS / WORD_BITS];
static unsigned largest_team;
static int has_hidden_tasks, main_task;
uint64_t background_cost;

void note_team(thread *t, unsigned size) {
  if (size > LOAD(largest_team)) STORE(largest_team, size);
  if (t->has_affinity) return;
  uint64_t own[MAX_CPUS / WORD_BITS] = {0};
  t->has_affinity = 1;
  if (syscall(SYS_sched_getaffinity, 0, sizeof own, own) < 0) return;
  for (int word = 0; word < MAX_CPUS / WORD_BITS; word++) __atomic_or_fetch(&affinity[word], own[word], __ATOMIC_RELAXED);
}

void note_hidden_tasks(void) {
  if (!LOAD(has_hidden_tasks)) STORE(has_hidden_tasks, 1);
}

static void define_arguments(void) {
  char text[PATH_MAX] = {0};
  FILE *file = fopen("/proc/self/cmdline", "re");
  if (!file) return;
  size_t length = fread(text, 1, sizeof text - 1, file);
  fclose(file);
  for (const char *word = text; word < text + length; word += strlen(word) + 1) rsc_define("argument %s", word);
}

void describe_process(void) {
  static const char *const JOB_VARIABLES[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID", "JOB_ID"};
  char host[256] = {0};
  main_task = (int)syscall(SYS_gettid);
  if (gethostname(host, sizeof host - 1) == 0) rsc_define("host %s", host);
  define_arguments();
  for (size_t at = 0; at < sizeof JOB_VARIABLES / sizeof *JOB_VARIABLES; at++) {
    if (!getenv(JOB_VARIABLES[at])) continue;
    rsc_define("job %s", getenv(JOB_VARIABLES[at]));
    break;
  }
}

/* Times are totals since the process began. `queued` is how long the main thread was ready to run but had no core. */
typedef struct { uint64_t time, cpu, main_cpu, queued, memory, peak_memory; } usage;
#define USAGE_FORMAT "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
#define USAGE_FIELDS(of) of.time, of.cpu, of.main_cpu, of.queued, of.memory, of.peak_memory

static uint64_t second_number(const char *path) {
  char text[128] = {0};
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const char *space = read(file, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
  close(file);
  return space ? strtoull(space, NULL, 10) : 0;
}

static usage read_usage(void) {
  char path[64];
  struct rusage own = {0};
  getrusage(RUSAGE_SELF, &own);
  snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", main_task);
  uint64_t memory = second_number("/proc/self/statm") * (uint64_t)getpagesize(), peak = (uint64_t)own.ru_maxrss << 10;
  return (usage){clock_now(), read_clock(CLOCK_PROCESS_CPUTIME_ID), read_clock(cpu_clock_of(main_task)),
                 second_number(path), memory, peak > memory ? peak : memory};
}

/* Each reading comes at least 2% later than the one before, so that a long run has few. */
void note_usage(void) {
  static uint64_t due;
  if (clock_now() < due) return;
  usage now = read_usage();
  due = now.time + now.time / 50;
  rsc_define("usage " USAGE_FORMAT, USAGE_FIELDS(now));
}

void rsc_note_final_usage(void) {
  usage now = read_usage();
  STORE(rsc.ending, now.time);
  rsc_define("final-usage " USAGE_FORMAT, USAGE_FIELDS(now));
}

static int has_cpu(int cpu) { return cpu < MAX_CPUS && (LOAD(affinity[cpu / WORD_BITS]) >> cpu % WORD_BITS & 1); }

void write_process_status(void) {
  uint64_t size = 0, thinned = 0;
  if (LOAD(rsc.state) >= STATE_FINALIZED) write_status_line("finalized");
  if (LOAD(rsc.state) == STATE_EXITED) write_status_line("exited");
  if (LOAD(has_hidden_tasks)) write_status_line("hidden-tasks");
  usage now = read_usage();
  write_status_line("usage " USAGE_FORMAT, USAGE_FIELDS(now));
  write_status_line("threads %u", LOAD(largest_team));
  for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
    int first = cpu;
    while (has_cpu(cpu)) cpu++;
    if (cpu > first) write_status_line("cpus %d %d", first, cpu - 1);
  }
  for (const thread *t = LOAD(threads); t; t = t->next) {
    size += LOAD(t->size[0]) + LOAD(t->size[1]);
    thinned += LOAD(t->thinned_calls);
    if (t->file_bytes) write_status_line("bytes %d %" PRIu64, t->index, t->file_bytes);
    for (int call = 0; call < CALL_COUNT; call++) {
      uint64_t calls = LOAD(t->totals[call].calls), time = LOAD(t->totals[call].time);
      if (calls) write_status_line("total %d %d %" PRIu64 " %" PRIu64, t->index, call, calls, time);
    }
  }
  write_status_line("cost %" PRIu64 " %" PRIu64, LOAD(rsc.main->cost), LOAD(background_cost));
  write_status_line("size %" PRIu64, size);
  write_status_line("thinned %" PRIu64, thinned);
}

void write_profile(void) {
  for (const thread *t = LOAD(threads); t; t = t->next) {
    for (uint32_t site = 1, count = count_sites(); site < count; site++) {
      stack_total total = t->profile[site];
      if (total.cpu) write_profile_line("sampled %d %u %" PRIu64, t->index, site, total.cpu);
      if (!total.calls) continue;
      write_profile_line("called %d %u %" PRIu64 " %" PRIu64 " %" PRIu64, t->index, site, total.call, total.calls, total.time);
    }
  }
}
