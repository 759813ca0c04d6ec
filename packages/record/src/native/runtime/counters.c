/* Counters of perf_event_open, read together at every enter and leave. */
#include "runtime.h"
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNOPENED, OPEN, BROKEN };

static struct { unsigned type; unsigned long long config; } events[MAX_COUNTERS];

static int open_event(int index, int leader) {
  /* A pinned group is never multiplexed, so its values need no scaling. */
  struct perf_event_attr event = {.type = events[index].type, .size = sizeof event, .config = events[index].config,
                                  .read_format = PERF_FORMAT_GROUP, .pinned = leader < 0,
                                  .exclude_kernel = 1, .exclude_hv = 1};
  return (int)syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

/* The setting lists each counter as NAME:TYPE:CONFIG. Those that the kernel grants are kept. */
void choose_counters(void) {
  int files[MAX_COUNTERS], count = 0, length;
  char name[64];
  for (const char *rest = counter_names; count < MAX_COUNTERS; rest += length) {
    if (sscanf(rest, " %63[^:]:%u:%llx%n", name, &events[count].type, &events[count].config, &length) != 3) break;
    files[count] = open_event(count, count ? files[0] : -1);
    if (files[count] < 0) rsc_define("no-counter %s %s", name, errno == EACCES || errno == EPERM ? "denied" : "missing");
    else rsc_define("counter %s", name), count++;
  }
  for (int index = 0; index < count; index++) close(files[index]);
  STORE(rsc.counters, count);
}

void close_counters(thread *t) {
  for (int index = 0; t->counter_state != UNOPENED && index < rsc.counters; index++) {
    if (t->counter_files[index] >= 0) close(t->counter_files[index]);
    t->counter_values[index] = 0;
  }
  t->counter_state = UNOPENED;
}

void rsc_read_counters(thread *t) {
  if (!t->on || t->counter_state == BROKEN) return;
  int program_errno = errno;
  uint64_t values[1 + MAX_COUNTERS];
  size_t count = (size_t)rsc.counters, bytes = (1 + count) * sizeof *values;
  for (size_t index = 0; t->counter_state == UNOPENED && index < count; index++) {
    t->counter_files[index] = open_event((int)index, index ? t->counter_files[0] : -1);
  }
  t->counter_state = read(t->counter_files[0], values, bytes) == (ssize_t)bytes ? OPEN : BROKEN;
  errno = program_errno;
  if (t->counter_state == BROKEN) return;
  for (size_t index = 0; index < count; index++) {
    uint64_t value = values[1 + index];
    values[1 + index] -= t->counter_values[index];
    t->counter_values[index] = value;
  }
  write_record(t, RECORD_COUNTERS, values, 1 + count);
  t->size[1] += count * OTF2_RECORD_BYTES;
}
