/* What the two libraries share. The runtime is preloaded into every process and knows nothing of MPI; the MPI layer
 * is loaded once the program calls an MPI that it was built for. Times are nanoseconds since the process started. */
#ifndef RANKSCOPE_RECORDER_H
#define RANKSCOPE_RECORDER_H
#define _GNU_SOURCE
#include <features.h>
/* The recorder may run under an older C library than it was built with, which lacks C23's sscanf and strtol. */
#undef __GLIBC_USE_C2X_STRTOL
#undef __GLIBC_USE_C23_STRTOL
#define __GLIBC_USE_C2X_STRTOL 0
#define __GLIBC_USE_C23_STRTOL 0
#include "calls.h"
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#if UINTPTR_MAX != UINT64_MAX || !defined(__linux__)
#error "The recorder needs 64-bit Linux."
#endif

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)
#define NEVER UINT64_MAX

enum {
  MAX_OPEN_REGIONS = 4096,
  /* What a record takes in OTF2, on average. Size limits and estimates count in these. */
  OTF2_RECORD_BYTES = 12,
  CYCLE_TIME_BITS = 32,
  MAX_SITES = 1 << 18,
  MAX_ACCESSES = 4,
  /* The recorder saves where it can once it has taken one part in this many of a thread's time, beyond its start. */
  BUDGET_SHARE = 50,
  START_ALLOWANCE = 5000000,
  /* Its cost is written down in pieces of this many nanoseconds. */
  COST_PIECE = 100000,
  SYSTEM_CALL_NANOSECONDS = 300,
  SHORTEST_SLEEP = 100000,
};

typedef enum { STATE_DISABLED, STATE_STARTING, STATE_RUNNING, STATE_FINALIZED, STATE_EXITED } process_state;

typedef struct {
  uintptr_t function; /* 0 for a marked region */
  uint64_t enter;
  uint32_t site;
  uint32_t is_recorded;
} open_region;

/* Unsuccessful polls since the last record. They are written as one call that lasts as long as they did together. */
typedef struct {
  uint32_t call, stack;
  uint64_t count, busy, leave;
  uint64_t sampled_busy; /* `busy` at the last sample */
} poll_run;

typedef struct { uint64_t cycles, time; } reading;

/* The reads, writes, openings or closings of one file from one stack since the last record. */
typedef struct {
  uint32_t stack, path, operation;
  uint64_t time, bytes;
} file_access;

/* What happened under one stack in the whole run, traced or not: calls of one MPI function, and samples. */
typedef struct { uint64_t call, calls, time, cpu; } stack_total;

/* One location. Only its thread writes to it; the flusher reads the buffer up to `head`. */
typedef struct thread {
  uint8_t *head, *limit;
  uint64_t time; /* of the last record kept */
  reading anchor; /* its last reading of the clock */
  uint64_t now; /* the last time that it was told */
  volatile int inside; /* in MPI or in the recorder, where nested calls and samples are ignored */
  int on;
  uint64_t size[2]; /* OTF2 bytes of the records dropped, and of those kept */
  uint32_t call, stack;
  uint64_t enter, leave;
  uint64_t cost, written_cost, call_cost; /* the recorder's own time: in all, in records, and in a usual call */
  int is_audited, until_audit;
  uint64_t audit;
  int is_thinning, is_in_thinned_call;
  uint64_t thinned_calls, random;
  poll_run polls;

  struct thread *next;
  int index, is_free, has_started, file;
  uint8_t *buffer, *written;
  uint64_t file_bytes, made_bytes; /* in its file, and before any were sifted out */
  struct sieve *sieve;

  int counter_state, counter_files[MAX_COUNTERS];
  uint64_t counter_values[MAX_COUNTERS];
  uint64_t sample_cpu, sample_cost;
  long sleeps;
  uintptr_t stack_low, stack_high; /* known to be readable */
  struct stack_cache *stacks;
  stack_total *profile; /* by site */

  file_access accesses[MAX_ACCESSES];
  uint32_t access_count, buffered_calls;

  uint32_t team, barrier, task; /* the sites of the open OpenMP regions */
  int parallel_depth, is_forked, has_affinity;
  char team_lock;

  struct { uint64_t calls, time; } totals[CALL_COUNT];
  uint32_t depth;
  open_region open[MAX_OPEN_REGIONS];
} thread;

typedef struct {
  process_state state;
  uint64_t origin; /* the monotonic clock at the start */
  uint64_t cycle_time; /* nanoseconds of a cycle, in fixed point */
  uint64_t reach; /* the cycles that may be counted from an anchor, or 0 */
  uint64_t reading_cost; /* of `thread_now` */
  uint64_t from, until; /* events are kept between these */
  uint64_t started, ending; /* the end of MPI_Init, and the start of MPI_Finalize */
  uint64_t shift; /* added to its times, it gives a clock that all ranks share */
  int paused, is_sampling;
  int traces, callers, samples, counters;
  uint64_t start_after, duration, max_bytes, buffer_bytes;
  thread *main;
} process;

EXPORT extern process rsc;
EXPORT extern THREAD_LOCAL thread *rsc_self;
/* The MPI library's own function for each wrapped one. */
EXPORT extern void *rsc_real[CALL_COUNT];

EXPORT thread *rsc_attach(void);
EXPORT uint64_t rsc_read_clock(thread *t);
EXPORT void rsc_switch(thread *t, uint64_t now, int on);
EXPORT void rsc_make_room(thread *t);
EXPORT void rsc_write_polls(thread *t);
EXPORT uint32_t rsc_stack(thread *t, const void *caller);
EXPORT void rsc_write_accesses(thread *t);
EXPORT void rsc_read_counters(thread *t);
EXPORT void rsc_note_sleeps(thread *t);
EXPORT void rsc_write_sleeps(thread *t);
EXPORT void rsc_define(const char *format, ...) __attribute__((format(printf, 1, 2)));
EXPORT void rsc_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
EXPORT void rsc_before_init(thread *t);
EXPORT int rsc_open_files(int rank, int size);
EXPORT int rsc_are_all_recorded(int rank);
EXPORT void rsc_start(thread *t, int is_recorded);
EXPORT void rsc_control(thread *t, int level);
EXPORT void rsc_note_final_usage(void);
EXPORT void rsc_finalize(void);
EXPORT void rsc_flush(void);

static inline uint64_t read_clock(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void) { return read_clock(CLOCK_MONOTONIC) - rsc.origin; }

static inline uint64_t read_cycles(void) {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return 0;
#endif
}

/* A quicker `clock_now` for the thread itself; see runtime/clock.c. */
static inline uint64_t thread_now(thread *t) {
  uint64_t reach = LOAD(rsc.reach);
  if (!reach) return t->now = clock_now();
  uint64_t cycles = read_cycles() - t->anchor.cycles;
  uint64_t now = cycles < reach ? t->anchor.time + (cycles * rsc.cycle_time >> CYCLE_TIME_BITS) : rsc_read_clock(t);
  return t->now = now > t->now ? now : t->now;
}

static inline uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash * 0x9e3779b97f4a7c15 + value + 1) * 0xd6e8feb86659fd93;
  return hash ^ hash >> 32;
}

/* The calling thread, or NULL if it is in the recorder already. `release` undoes it. */
static inline thread *acquire(void) {
  thread *t = rsc_self;
  if (UNLIKELY(!t)) t = rsc_attach();
  if (t->inside) return NULL;
  t->inside = 1;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return t;
}

static inline void release(thread *t) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  t->inside = 0;
}

/* Reads the clock, and switches the thread's recording on or off as is due. */
static inline uint64_t tick(thread *t) {
  uint64_t now = thread_now(t);
  int on = now >= LOAD(rsc.from) && now < LOAD(rsc.until) && !LOAD(rsc.paused);
  if (UNLIKELY(on != t->on)) rsc_switch(t, now, on);
  return now;
}

static inline uint8_t *put(uint8_t *at, uint64_t value) {
  for (; value >= 128; value >>= 7) *at++ = (uint8_t)(value | 128);
  *at++ = (uint8_t)value;
  return at;
}

static inline __attribute__((always_inline)) void write_record(thread *t, int kind, const uint64_t *fields, size_t count) {
  t->size[t->on] += OTF2_RECORD_BYTES;
  if (!t->on) return;
  if (UNLIKELY(t->head >= t->limit)) rsc_make_room(t);
  uint8_t *at = t->head;
  *at++ = (uint8_t)kind;
#pragma GCC unroll 8
  for (size_t field = 0; field < count; field++) at = put(at, fields[field]);
  STORE(t->head, at);
}

#define RECORD(t, kind, ...) \
  write_record(t, RECORD_##kind, (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))
#define MARKER(t, kind) write_record(t, RECORD_##kind, NULL, 0)

/* The time field of the next record. */
static inline uint64_t advance(thread *t, uint64_t now) {
  if (!t->on || now <= t->time) return 0;
  uint64_t step = now - t->time;
  t->time = now;
  return step;
}

/* A thread that lost its core meanwhile would count that, so a measured cost has a bound. */
static inline uint64_t add_cost(thread *t, uint64_t measured, uint64_t bound) {
  measured = measured < bound ? measured : bound;
  t->cost += measured;
  return measured;
}

static inline int is_over_budget(const thread *t) {
  return t->cost + rsc.started / BUDGET_SHARE > t->now / BUDGET_SHARE + START_ALLOWANCE;
}

/* Comes before every record that enters or leaves something, with what is known of the time since the last. */
static inline void prepare(thread *t) {
  if (UNLIKELY(t->now - t->time >= SHORTEST_SLEEP) && rsc.samples && t->on) rsc_write_sleeps(t);
  if (UNLIKELY(t->access_count)) rsc_write_accesses(t);
  if (UNLIKELY(t->cost - t->written_cost >= COST_PIECE)) {
    RECORD(t, COST, t->cost - t->written_cost);
    t->written_cost = t->cost;
  }
  if (UNLIKELY(t->polls.count)) rsc_write_polls(t);
  if (UNLIKELY(rsc.counters)) rsc_read_counters(t);
}

static inline void write_stack(thread *t, uint32_t stack) {
  if (!stack) return;
  RECORD(t, STACK, stack);
  /* Its functions are entered and left. */
  t->size[t->on] += 2 * OTF2_RECORD_BYTES;
}

#endif
