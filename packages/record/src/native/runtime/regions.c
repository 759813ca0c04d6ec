/* The program's own regions: functions built with -finstrument-functions, marked regions and phases. */
#include "runtime.h"
#include <stdio.h>

/* A function is throttled once this many calls in a row took less than this on average. */
enum { THROTTLE_CALLS = 10000, THROTTLE_NANOSECONDS = 10000 };

/* By site. Threads may lose each other's updates, which only delays the throttling. */
static struct { uint32_t calls, is_throttled; uint64_t time; } usage[MAX_SITES];

static void write_enter(thread *t, open_region *region, uint64_t now) {
  prepare(t);
  RECORD(t, REGION_ENTER, advance(t, now), region->site);
  region->is_recorded = (uint32_t)t->on;
}

/* What was entered in the trace is left in it, even while tracing is off. */
static void write_leave(thread *t, const open_region *region, uint64_t now) {
  int on = t->on;
  prepare(t);
  t->on = (int)region->is_recorded;
  RECORD(t, REGION_LEAVE, advance(t, now), region->site);
  t->on = on;
}

void reopen_regions(thread *t, uint64_t now) {
  for (uint32_t level = 0; level < t->depth && level < MAX_OPEN_REGIONS; level++) {
    if (t->open[level].site && !t->open[level].is_recorded) write_enter(t, &t->open[level], now);
  }
}

/* Before MPI_Init there is no file yet. If that part outgrows the buffer, the trace starts later. */
static void forget_start(thread *t) {
  pthread_mutex_lock(&file_lock);
  if (LOAD(rsc.state) == STATE_STARTING) {
    t->head = t->limit = t->buffer;
    t->time = t->size[1] = 0;
    t->on = 0;
    for (uint32_t level = 0; level < t->depth && level < MAX_OPEN_REGIONS; level++) t->open[level].is_recorded = 0;
  }
  pthread_mutex_unlock(&file_lock);
}

static void enter(thread *t, uintptr_t function, uint32_t site) {
  if (UNLIKELY(LOAD(rsc.state) == STATE_STARTING) && (uint64_t)(t->head - t->buffer) > rsc.buffer_bytes / 2) {
    forget_start(t);
  }
  uint64_t now = site ? tick(t) : 0;
  if (t->depth++ >= MAX_OPEN_REGIONS) return;
  open_region *region = &t->open[t->depth - 1];
  *region = (open_region){function, now, site, 0};
  if (site) write_enter(t, region, now);
}

static void weigh(const open_region *region, uint64_t now) {
  usage[region->site].time += now - region->enter;
  if (++usage[region->site].calls < THROTTLE_CALLS) return;
  int is_tiny = usage[region->site].time < (uint64_t)THROTTLE_CALLS * THROTTLE_NANOSECONDS;
  usage[region->site].calls = 0;
  usage[region->site].time = 0;
  if (!is_tiny || usage[region->site].is_throttled) return;
  usage[region->site].is_throttled = 1;
  rsc_define("throttled %u", region->site);
}

static void leave_level(thread *t, uint32_t level) {
  if (t->open[level].site) {
    uint64_t now = tick(t);
    write_leave(t, &t->open[level], now);
    if (t->open[level].function) weigh(&t->open[level], now);
  }
  for (t->depth--; level < t->depth; level++) t->open[level] = t->open[level + 1];
}

/* A marked region may outlive the function that began it, but a function that longjmp skipped ends here. */
static void leave(thread *t, uintptr_t function, uint32_t site) {
  if (t->depth > MAX_OPEN_REGIONS) {
    t->depth--;
    return;
  }
  uint32_t level = t->depth;
  while (level > 0 && (t->open[level - 1].function != function || (site && t->open[level - 1].site != site))) level--;
  if (level == 0) return;
  for (uint32_t inner = t->depth; function && inner > level; inner--) {
    if (t->open[inner - 1].function) leave_level(t, inner - 1);
  }
  leave_level(t, level - 1);
}

EXPORT void __cyg_profile_func_enter(void *function, void *caller) {
  thread *t = acquire();
  (void)caller;
  if (!t) return;
  uint32_t site = site_at(SITE_FUNCTION, 0, (uintptr_t)function);
  enter(t, (uintptr_t)function, usage[site].is_throttled ? 0 : site);
  release(t);
}

EXPORT void __cyg_profile_func_exit(void *function, void *caller) {
  thread *t = acquire();
  (void)caller;
  if (!t) return;
  leave(t, (uintptr_t)function, 0);
  release(t);
}

static void mark(const char *name, void (*change)(thread *, uintptr_t, uint32_t)) {
  thread *t = name ? acquire() : NULL;
  if (!t) return;
  uint32_t site = site_named(SITE_MARK, name);
  if (site) change(t, 0, site);
  release(t);
}

EXPORT void rankscope_enter(const char *name) { mark(name, enter); }

EXPORT void rankscope_leave(const char *name) { mark(name, leave); }

/* MPI_Pcontrol: 0 and 1 switch tracing off and on, a higher level starts that phase, and a negative one ends it. */
void rsc_control(thread *t, int level) {
  static THREAD_LOCAL uint32_t phase;
  if (level == 0 || level == 1) {
    STORE(rsc.paused, !level);
    tick(t);
    return;
  }
  if (phase) leave(t, 0, phase);
  char name[32];
  snprintf(name, sizeof name, "phase %d", level);
  phase = level > 0 ? site_named(SITE_PHASE, name) : 0;
  if (phase) enter(t, 0, phase);
}
