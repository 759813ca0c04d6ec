/* Gives a stack its site. A program calls MPI from the same few stacks again and again, so each thread remembers where
 * their return addresses lay: if all are still there, it is the same stack, and nothing is unwound. */
#include "runtime.h"
#include <errno.h>
#include <string.h>

enum { BUCKETS = 1024, WAYS = 8, KEPT_WORDS = 1 << 18, LONGEST_CAPTURE = 100000 };

typedef struct {
  uint64_t key;
  uint32_t site, count;
  struct { const uintptr_t *slot; uintptr_t value; } returns[];
} known_stack;

struct stack_cache {
  uint32_t buckets[BUCKETS][WAYS]; /* places in `words`, the latest first */
  size_t used;
  stack scratch;
  uint64_t words[KEPT_WORDS];
};

const size_t STACK_CACHE_BYTES = sizeof(struct stack_cache);

/* Frames under this one ran outside any recorded team, so an OpenMP runtime among them starts no new stack. */
static uint32_t root_of(const thread *t) { return t == rsc.main && !t->is_forked ? site_at(SITE_FRAME, 0, 0) : 0; }

/* The script's frames take the place of the interpreter's. */
static uint32_t intern_stack(const thread *t, const stack *from, int is_sample) {
  int inner = 0, outer = from->count - 1;
  while (inner < from->count && !(from->frames[inner].flags & FRAME_PYTHON)) inner++;
  while (outer >= inner && !(from->frames[outer].flags & FRAME_PYTHON)) outer--;
  uint32_t site = root_of(t);
  for (int at = from->count - 1; at >= 0; at--) {
    const frame *next = &from->frames[at];
    uint32_t scripted = at == outer && inner <= outer ? add_python_frames(site, is_sample) : site;
    if (scripted != site) site = scripted, at = inner;
    else if (next->flags & FRAME_OWN) continue;
    else site = is_sample && at == 0 ? site_of_sample(site, next->address) : site_at(SITE_FRAME, site, next->address);
  }
  return site;
}

uint32_t sample_stack(thread *t, const void *interrupted) {
  if (LOAD(closing_objects)) return 0;
  stack *frames = &t->stacks->scratch;
  unwind(t, interrupted, frames);
  if (!t->is_in_thinned_call) return intern_stack(t, frames, 1);
  /* What lies inside the wrapper is the MPI library's. */
  int inside = 0;
  while (inside < frames->count && !(frames->frames[inside].flags & FRAME_OWN)) inside++;
  memmove(frames->frames, frames->frames + inside, (size_t)(frames->count -= inside) * sizeof(frame));
  return site_at(SITE_CALL, intern_stack(t, frames, 1), t->call);
}

static void remember(struct stack_cache *cache, uint32_t *bucket, uint64_t key, uint32_t site, uintptr_t base) {
  const stack *from = &cache->scratch;
  if (cache->used + 3 + 2 * MAX_FRAMES > KEPT_WORDS) memset(cache->buckets, 0, sizeof cache->buckets), cache->used = 0;
  known_stack *known = (known_stack *)&cache->words[++cache->used];
  *known = (known_stack){key, site, 0};
  for (const frame *next = from->frames; next < from->frames + from->count; next++) {
    if (next->slot < base) continue;
    known->returns[known->count].slot = (const uintptr_t *)next->slot;
    known->returns[known->count++].value = next->address + 1;
  }
  memmove(bucket + 1, bucket, (WAYS - 1) * sizeof *bucket);
  *bucket = (uint32_t)cache->used;
  cache->used += 1 + 2 * known->count;
}

static __attribute__((noinline)) uint32_t capture(thread *t, uint32_t *bucket, uint64_t key, uintptr_t base) {
  int program_errno = errno;
  uint64_t start = thread_now(t);
  stack *frames = &t->stacks->scratch;
  if (!unwind(t, NULL, frames) && refresh_objects()) unwind(t, NULL, frames);
  uint32_t site = intern_stack(t, frames, 0);
  remember(t->stacks, bucket, key, site, base);
  add_cost(t, thread_now(t) - start, LONGEST_CAPTURE);
  t->is_audited = 0;
  errno = program_errno;
  return site;
}

uint32_t rsc_stack(thread *t, const void *caller) {
  uintptr_t base = (uintptr_t)__builtin_frame_address(0);
  uint64_t key = mix(base + (uint64_t)t->is_forked, (uintptr_t)caller + ((uint64_t)LOAD(code_generation) << 48));
  /* The interpreter's own stack looks the same on any line of a script. */
  if (UNLIKELY(python_code)) key = hash_python_frames(key);
  uint32_t *bucket = t->stacks->buckets[key % BUCKETS];
  for (int way = 0; way < WAYS && bucket[way]; way++) {
    const known_stack *known = (const known_stack *)&t->stacks->words[bucket[way]];
    uint32_t same = 0;
    if (known->key != key) continue;
    while (same < known->count && *known->returns[same].slot == known->returns[same].value) same++;
    /* Where the unwinder tells no places, the call site alone must do once the budget is spent. */
    if (same == known->count && (same > 0 || is_over_budget(t))) return known->site;
  }
  return capture(t, bucket, key, base);
}
