/* OpenMP through its tool interface, as in LLVM's, Intel's and Cray's runtimes. The few types and numbers needed
 * are those of the OpenMP 5 specification, so that no omp-tools.h has to be installed. */
#include "runtime.h"
#include <sched.h>

enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END = 4, ON_TASK_SCHEDULE = 6, ON_IMPLICIT_TASK = 7, ON_SYNC_REGION = 23 };
enum { SCOPE_BEGIN = 1, TASK_INITIAL = 1, IMPLICIT = 1, MAX_TEAM = 4096 };
enum { SYNC_EXPLICIT_BARRIER = 3, SYNC_TASKWAIT = 5, SYNC_REDUCTION = 7 };

typedef union { uint64_t value; void *pointer; } tool_data;
typedef void (*callback)(void);

/* The threads of the recorded team. A worker hears of its region's end only when the next one starts, so the main
 * thread ends it for the workers, which wait in the last barrier by then. */
static thread *members[MAX_TEAM];

static void lock_team(thread *t) {
  while (__atomic_test_and_set(&t->team_lock, __ATOMIC_ACQUIRE)) sched_yield();
}

static void unlock_team(thread *t) { __atomic_clear(&t->team_lock, __ATOMIC_RELEASE); }

static thread *acquire_member(void) {
  thread *t = acquire();
  if (t) lock_team(t);
  return t;
}

static void release_member(thread *t) {
  unlock_team(t);
  release(t);
}

static void parallel_begin(tool_data *task, const void *frame, tool_data *parallel, unsigned requested, int flags,
                           const void *return_address) {
  (void)task, (void)frame, (void)flags;
  parallel->value = outlined_function ? fork_team(outlined_function, outlined_caller, requested)
                                      : fork_team((const char *)return_address - 1, return_address, requested);
  outlined_function = NULL;
}

static void parallel_end(tool_data *parallel, tool_data *task, int flags, const void *return_address) {
  (void)task, (void)flags, (void)return_address;
  thread *self = parallel->value ? acquire() : NULL;
  for (int index = 0; self && index < MAX_TEAM && members[index]; index++) {
    lock_team(members[index]);
    end_team(members[index]);
    unlock_team(members[index]);
    members[index] = NULL;
  }
  if (self) release(self);
  join_team((uint32_t)parallel->value);
}

static void implicit_task(int scope, tool_data *parallel, tool_data *task, unsigned size, unsigned index, int flags) {
  thread *t = scope == SCOPE_BEGIN && !(flags & TASK_INITIAL) && index < MAX_TEAM ? acquire_member() : NULL;
  if (!t) return;
  task->value = IMPLICIT;
  if (parallel->value) members[index] = t;
  begin_team(t, (uint32_t)parallel->value, size);
  release_member(t);
}

static void sync_region(int kind, int scope, tool_data *parallel, tool_data *task, const void *return_address) {
  (void)task, (void)return_address;
  /* The end of a region's last barrier comes without the region, and `parallel_end` sees to it. */
  int is_barrier = kind < SYNC_TASKWAIT || kind > SYNC_REDUCTION;
  thread *t = is_barrier && parallel && parallel->value ? acquire_member() : NULL;
  if (!t) return;
  if (scope == SCOPE_BEGIN) begin_barrier(t, kind != SYNC_EXPLICIT_BARRIER);
  else end_barrier(t);
  release_member(t);
}

static void task_schedule(tool_data *prior, int status, tool_data *next) {
  (void)prior, (void)status;
  thread *t = next ? acquire_member() : NULL;
  if (!t) return;
  run_task(t, next->value != IMPLICIT);
  release_member(t);
}

static int initialize(callback (*lookup)(const char *), int device, tool_data *tool) {
  int (*set)(int, callback) = (int (*)(int, callback))lookup("ompt_set_callback");
  (void)device, (void)tool;
  if (!set) return 0;
  set(ON_PARALLEL_BEGIN, (callback)parallel_begin);
  set(ON_PARALLEL_END, (callback)parallel_end);
  set(ON_IMPLICIT_TASK, (callback)implicit_task);
  set(ON_SYNC_REGION, (callback)sync_region);
  set(ON_TASK_SCHEDULE, (callback)task_schedule);
  return 1;
}

static void finalize(tool_data *tool) { (void)tool; }

/* A runtime may start before the recorder's constructor has run, so the callbacks are set whatever the settings. */
EXPORT void *ompt_start_tool(unsigned version, const char *runtime) {
  static struct {
    int (*initialize)(callback (*)(const char *), int, tool_data *);
    void (*finalize)(tool_data *);
    tool_data data;
  } tool = {initialize, finalize, {0}};
  (void)version, (void)runtime;
  return &tool;
}
