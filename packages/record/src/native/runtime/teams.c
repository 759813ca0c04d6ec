/* The records of OpenMP teams, whichever runtime reports them. Only the main thread's outermost regions count. */
#include "runtime.h"

/* The threads of a team are matched by counting, so all write its records, even if tracing is paused meanwhile. */
#define TEAM_RECORD(t, kind, ...) \
  do { \
    uint64_t now = (t) == rsc_self ? thread_now(t) : clock_now(); \
    int on = (t)->on; \
    if ((t) == rsc_self) prepare(t), (t)->cost += 2 * rsc.reading_cost; \
    (t)->on = now < LOAD(rsc.until); \
    RECORD(t, kind, advance(t, now), __VA_ARGS__); \
    (t)->on = on; \
  } while (0)

/* Returns the region's site, or 0 if it is not recorded. Every call has its `join_team`. A team of one thread has
 * nobody to wait for, and samples tell what it runs. */
uint32_t fork_team(const void *code, const void *caller, unsigned requested) {
  thread *t = acquire();
  if (!t) return 0;
  uint32_t site = 0;
  if (t->parallel_depth++ == 0 && t == rsc.main && LOAD(rsc.state) == STATE_RUNNING && requested != 1) {
    tick(t);
    /* The function that holds the region names it, where its own code has no symbol. */
    uint32_t holder = t->on ? site_at(SITE_PARALLEL, 0, (uintptr_t)caller - 1) : 0;
    if (holder) site = site_at(SITE_PARALLEL, holder, (uintptr_t)code);
  }
  if (site) {
    if (t->polls.count) rsc_write_polls(t);
    write_stack(t, rsc.callers ? rsc_stack(t, caller) : 0);
    TEAM_RECORD(t, FORK, requested);
    t->is_forked = 1;
  }
  release(t);
  return site;
}

void join_team(uint32_t site) {
  thread *t = acquire();
  if (!t) return;
  if (t->parallel_depth > 0) t->parallel_depth--;
  if (site) TEAM_RECORD(t, JOIN, site);
  if (site) t->is_forked = 0;
  release(t);
}

void begin_team(thread *t, uint32_t site, unsigned size) {
  note_team(t, size);
  if (!site) return;
  tick(t);
  t->team = site;
  TEAM_RECORD(t, TEAM_BEGIN, size);
  TEAM_RECORD(t, REGION_ENTER, site);
}

void end_team(thread *t) {
  uint32_t site = t->team;
  if (!site) return;
  TEAM_RECORD(t, TEAM_END, site);
  t->team = t->task = 0;
  STORE(t->barrier, 0);
}

/* A barrier of a nested region is not the team's. */
static int is_outermost(const thread *t) { return t->team && t->parallel_depth == (t == rsc.main); }

void begin_barrier(thread *t, int is_implicit) {
  static uint32_t sites[2];
  if (!is_outermost(t) || t->barrier) return;
  uint32_t site = LOAD(sites[is_implicit]);
  if (!site) site = site_named(SITE_BARRIER, is_implicit ? "!$omp implicit barrier" : "!$omp barrier");
  STORE(sites[is_implicit], site);
  TEAM_RECORD(t, REGION_ENTER, site);
  STORE(t->barrier, site);
}

void end_barrier(thread *t) {
  if (!is_outermost(t) || !t->barrier) return;
  TEAM_RECORD(t, REGION_LEAVE, t->barrier);
  STORE(t->barrier, 0);
}

/* A task that runs inside a barrier is work, not waiting. */
void run_task(thread *t, int is_running) {
  if (!is_outermost(t) || !t->barrier || is_running == (t->task != 0)) return;
  uint32_t site = site_named(SITE_TASK, "!$omp task");
  if (is_running) TEAM_RECORD(t, REGION_ENTER, site);
  else TEAM_RECORD(t, REGION_LEAVE, site);
  t->task = is_running ? site : 0;
}
