/* What is known of the process as a whole: its program, where it runs, and its totals. */
#include "runtime.h"
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_CPUS = 8192, WORD_BITS = 64 };

/* The union over the main thread and the threads of its teams, which OpenMP may each bind to one core. */
static uint64_t affinity[MAX_CPUS / WORD_BITS];
static unsigned largest_team;
static int has_hidden_tasks;

void note_team(thread *t, unsigned size) {
  if (size > LOAD(largest_team)) STORE(largest_team, size);
  if (t->has_affinity) return;
  uint64_t own[MAX_CPUS / WORD_BITS] = {0};
  t->has_affinity = 1;
  if (sched_getaffinity(0, sizeof own, (cpu_set_t *)own) != 0) return;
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
  if (gethostname(host, sizeof host - 1) == 0) rsc_define("host %s", host);
  define_arguments();
  for (size_t at = 0; at < sizeof JOB_VARIABLES / sizeof *JOB_VARIABLES; at++) {
    if (!getenv(JOB_VARIABLES[at])) continue;
    rsc_define("job %s", getenv(JOB_VARIABLES[at]));
    break;
  }
}

static int has_cpu(int cpu) { return cpu < MAX_CPUS && (LOAD(affinity[cpu / WORD_BITS]) >> cpu % WORD_BITS & 1); }

void write_process_status(void) {
  uint64_t size = 0, merged_polls = 0;
  if (LOAD(rsc.state) >= STATE_FINALIZED) write_status_line("finalized");
  if (LOAD(has_hidden_tasks)) write_status_line("hidden-tasks");
  write_status_line("threads %u", LOAD(largest_team));
  for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
    int first = cpu;
    while (has_cpu(cpu)) cpu++;
    if (cpu > first) write_status_line("cpus %d %d", first, cpu - 1);
  }
  for (const thread *t = LOAD(threads); t; t = t->next) {
    size += LOAD(t->size[0]) + LOAD(t->size[1]);
    merged_polls += LOAD(t->merged_polls);
    if (t->file_bytes) write_status_line("bytes %d %" PRIu64, t->index, t->file_bytes);
    for (int call = 0; call < CALL_COUNT; call++) {
      uint64_t calls = LOAD(t->totals[call].calls), time = LOAD(t->totals[call].time);
      if (calls) write_status_line("total %d %d %" PRIu64 " %" PRIu64, t->index, call, calls, time);
    }
  }
  write_status_line("size %" PRIu64, size);
  write_status_line("merged-polls %" PRIu64, merged_polls);
}
