/* Gives each thread a location. It may first be needed in a signal handler, so nothing here locks or calls malloc. */
#include "runtime.h"
#include <sys/mman.h>

THREAD_LOCAL thread *rsc_self;
thread *threads;
/* Stands for a thread that is not recorded. */
thread ignored_thread = {.inside = 1};
static pthread_key_t exit_key;

void write_time(thread *t) {
  uint64_t now = tick(t);
  prepare(t);
  RECORD(t, TIME, advance(t, now));
}

/* A later thread carries on in this location, so that memory and files stay bounded. */
static void detach(void *data) {
  thread *t = data;
  rsc_self = &ignored_thread;
  if (t == rsc.main) return;
  if (t->access_count) write_time(t);
  if (t->polls.count) rsc_write_polls(t);
  close_counters(t);
  t->stack_low = t->stack_high = 0;
  t->depth = 0;
  t->sample_cpu = 0;
  t->has_affinity = 0;
  release(t);
  STORE(t->is_free, 1);
}

void init_threads(void) { pthread_key_create(&exit_key, detach); }

static thread *reuse(void) {
  for (;;) {
    thread *oldest = NULL;
    for (thread *t = LOAD(threads); t; t = t->next) {
      if (LOAD(t->is_free)) oldest = t;
    }
    if (!oldest || __atomic_exchange_n(&oldest->is_free, 0, __ATOMIC_ACQ_REL)) return oldest;
  }
}

static thread *create(void) {
  /* Only the pages that are used take memory. */
  size_t bytes = sizeof(thread) + MAX_SITES * sizeof(stack_total) + STACK_CACHE_BYTES + rsc.buffer_bytes;
  thread *t = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (t == MAP_FAILED) return NULL;
  madvise(t, bytes, MADV_NOHUGEPAGE);
  t->profile = (stack_total *)(t + 1);
  t->stacks = (struct stack_cache *)(t->profile + MAX_SITES);
  t->head = t->limit = t->written = t->buffer = (uint8_t *)t->stacks + STACK_CACHE_BYTES;
  t->file = -1;
  t->next = LOAD(threads);
  do t->index = t->next ? t->next->index + 1 : 0;
  while (!__atomic_compare_exchange_n(&threads, &t->next, t, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
  return t;
}

thread *rsc_attach(void) {
  /* Another library's constructor may get here before ours has run. */
  if (LOAD(rsc.state) == STATE_DISABLED) return &ignored_thread;
  rsc_self = &ignored_thread;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  thread *t = reuse();
  if (!t) t = create();
  if (!t) return &ignored_thread;
  pthread_setspecific(exit_key, t);
  return rsc_self = t;
}

void rsc_write_polls(thread *t) {
  poll_run polls = t->polls;
  t->polls.count = 0;
  write_stack(t, polls.stack);
  RECORD(t, CALL, advance(t, polls.leave - polls.busy), polls.call);
  RECORD(t, RETURN, advance(t, polls.leave));
  MARKER(t, LEAVE);
}

void rsc_switch(thread *t, uint64_t now, int on) {
  if (t->access_count) rsc_write_accesses(t);
  if (t->polls.count) rsc_write_polls(t);
  if (!on) {
    RECORD(t, OFF, advance(t, now));
    t->on = 0;
    return;
  }
  /* The main thread has been computing since the window opened, or since its last call. */
  if (!t->has_started && t == rsc.main) now = t->leave > rsc.from ? t->leave : rsc.from;
  t->on = t->has_started = 1;
  RECORD(t, ON, advance(t, now));
  reopen_regions(t, now);
}
