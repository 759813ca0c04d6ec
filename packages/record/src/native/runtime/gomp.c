/* GCC's OpenMP runtime has no tool interface, so its entry points are wrapped instead. */
#include "runtime.h"
#include <dlfcn.h>
#include <stdlib.h>

#define LOOPS(X) \
  X(GOMP_parallel_loop_static) X(GOMP_parallel_loop_dynamic) X(GOMP_parallel_loop_guided) \
  X(GOMP_parallel_loop_runtime) X(GOMP_parallel_loop_nonmonotonic_dynamic) X(GOMP_parallel_loop_nonmonotonic_guided) \
  X(GOMP_parallel_loop_nonmonotonic_runtime) X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
#define FORKS(X) X(GOMP_parallel) X(GOMP_parallel_sections) LOOPS(X)
#define BARRIERS(X) X(GOMP_barrier) X(GOMP_loop_end) X(GOMP_sections_end)
#define TASKS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)
#define ENTRIES(X) FORKS(X) BARRIERS(X) TASKS(X) \
  X(omp_get_num_threads) X(omp_get_max_threads) X(omp_get_cancellation) X(__kmpc_fork_call)

#define AS_INDEX(name) AT_##name,
#define AS_NAME(name) #name,
enum { ENTRIES(AS_INDEX) ENTRY_COUNT };
enum { MAX_RUNTIMES = 256 };

/* The runtime that the code from `start` to `end` was linked with. A Python process may hold several. */
typedef struct {
  uintptr_t start, end;
  void *entries[ENTRY_COUNT];
} runtime;

typedef uintptr_t word;
typedef void (*outlined)(void *);

THREAD_LOCAL const void *outlined_function, *outlined_caller;
static THREAD_LOCAL const runtime *current;
static runtime runtimes[MAX_RUNTIMES];
static int runtime_count;

static const runtime *find_runtime(const void *code) {
  static const char *const NAMES[] = {ENTRIES(AS_NAME)};
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  void *scope = RTLD_NEXT;
  runtime found = {0, UINTPTR_MAX, {0}};
  if (!dlsym(scope, "GOMP_barrier")) {
    /* A barrier that ends an outlined function is a tail call, and seems to come from `run_member`. */
    const loaded_object *object = find_object(code);
    if (!object || object->is_own || !(scope = dlopen(object->name, RTLD_LAZY | RTLD_NOLOAD))) return current;
    found.start = object->start;
    found.end = object->end;
  }
  for (int entry = 0; entry < ENTRY_COUNT; entry++) found.entries[entry] = dlsym(scope, NAMES[entry]);
  pthread_mutex_lock(&lock);
  runtime *kept = runtime_count < MAX_RUNTIMES ? &runtimes[runtime_count] : malloc(sizeof *kept);
  if (kept) *kept = found;
  if (runtime_count < MAX_RUNTIMES) STORE(runtime_count, runtime_count + 1);
  pthread_mutex_unlock(&lock);
  return kept;
}

static const runtime *runtime_of(const void *code) {
  for (int at = 0, count = LOAD(runtime_count); at < count; at++) {
    if ((uintptr_t)code >= runtimes[at].start && (uintptr_t)code < runtimes[at].end) return &runtimes[at];
  }
  return find_runtime(code);
}

/* LLVM's runtime offers GCC's entry points too, and reports them through OMPT. */
static int has_ompt(const runtime *omp) { return omp->entries[AT___kmpc_fork_call] != NULL; }

static int ask(const runtime *omp, int entry) { return ((int (*)(void))omp->entries[entry])(); }

static void wait_in(const runtime *omp, int entry, int is_implicit) {
  thread *t = has_ompt(omp) ? NULL : acquire();
  if (t) begin_barrier(t, is_implicit), release(t);
  ((void (*)(void))omp->entries[entry])();
  if (t && acquire()) end_barrier(t), release(t);
}

typedef struct {
  const runtime *omp;
  outlined body;
  void *data;
  uint32_t site;
} team;

/* The barrier that ends a region is out of reach, so the threads meet in one of ours just before it. */
static void run_member(void *data) {
  const team *own = data;
  const runtime *outer = current;
  thread *t = acquire();
  if (t) begin_team(t, own->site, (unsigned)ask(own->omp, AT_omp_get_num_threads)), release(t);
  current = own->omp;
  own->body(own->data);
  current = outer;
  if (!own->site) return;
  if (!ask(own->omp, AT_omp_get_cancellation)) wait_in(own->omp, AT_GOMP_barrier, 1);
  if (t && acquire()) end_team(t), release(t);
}

/* Every argument is an integer or a pointer, so the longest signature of each family serves for all of it. */
static void run_team(int entry, const void *caller, outlined body, void *data, word requested, word a, word b, word c,
                     word d, word e) {
  team own = {runtime_of((void *)body), body, data, 0};
  void (*start)(outlined, void *, word, word, word, word, word, word) = own.omp->entries[entry];
  if (has_ompt(own.omp)) {
    outlined_function = (void *)body;
    outlined_caller = caller;
    start(body, data, requested, a, b, c, d, e);
    return;
  }
  unsigned size = (unsigned)requested ? (unsigned)requested : (unsigned)ask(own.omp, AT_omp_get_max_threads);
  /* Some programs start a million of these. Inside a recorded team, their barriers must not be taken for its own. */
  if (size == 1 && !(rsc_self && rsc_self->team)) {
    start(body, data, requested, a, b, c, d, e);
    return;
  }
  own.site = fork_team((void *)body, caller, size);
  start(run_member, &own, requested, a, b, c, d, e);
  join_team(own.site);
}

#define WRAP_FORK(name) \
  EXPORT void name(outlined body, void *data, word requested, word a, word b, word c, word d, word e) { \
    run_team(AT_##name, __builtin_return_address(0), body, data, requested, a, b, c, d, e); \
  }
FORKS(WRAP_FORK)

#define WRAP_BARRIER(name) \
  EXPORT void name(void) { wait_in(runtime_of(__builtin_return_address(0)), AT_##name, AT_##name != AT_GOMP_barrier); }
BARRIERS(WRAP_BARRIER)

/* Tasks run inside barriers unseen, so the reader must not take that time for waiting. */
#define WRAP_TASK(name) \
  EXPORT void name(void *body, word a, word b, word c, word d, word e, word f, word g, word h, word i, word j) { \
    const runtime *omp = runtime_of(body); \
    void (*start)(void *, word, word, word, word, word, word, word, word, word, word) = omp->entries[AT_##name]; \
    if (!has_ompt(omp)) note_hidden_tasks(); \
    start(body, a, b, c, d, e, f, g, h, i, j); \
  }
TASKS(WRAP_TASK)
