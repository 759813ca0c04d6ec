/* File access outside MPI, through POSIX and stdio, and sleep. Calls from one place to one file are summed up until
 * the thread's next record, so a million short ones make a few records. */
#undef _FILE_OFFSET_BITS
#include "runtime.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ANY_FILE = INT_MIN, MAX_DESCRIPTORS = 4096, MAX_PATHS = 8192, UNKNOWN = 0, NO_FILE = MAX_SITES };
/* Of the calls that stay within stdio's buffer, one in this many is timed and stands for the others. */
enum { TIMED_SHARE = 17, LONGEST_BUFFERED = 5000, LIKELY_LINE = 256, LONGEST_PENDING = 50000000 };

typedef uintptr_t word;

static uint32_t descriptors[MAX_DESCRIPTORS], path_count;
static char working_folder[PATH_MAX];

void start_io(void) {
  if (!getcwd(working_folder, sizeof working_folder)) *working_folder = 0;
}

static void forget(int file) {
  if ((unsigned)file < MAX_DESCRIPTORS && descriptors[file]) descriptors[file] = UNKNOWN;
}

static __attribute__((noinline)) uint32_t look_up(int file) {
  char link[32], path[PATH_MAX] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) <= 0) return NO_FILE;
  int is_device = !strncmp(path, "/dev/", 5) && strncmp(path, "/dev/shm/", 9);
  if (*path != '/' || is_device || !strncmp(path, "/proc/", 6) || !strncmp(path, "/sys/", 5)) return descriptors[file] = NO_FILE;
  size_t length = strlen(working_folder);
  const char *name = length && !strncmp(path, working_folder, length) && path[length] == '/' ? path + length + 1 : path;
  uint32_t count = count_sites(), site = site_named(SITE_FILE, path_count < MAX_PATHS ? name : "(other files)");
  path_count += site >= count;
  return descriptors[file] = site ? site : NO_FILE;
}

void rsc_write_accesses(thread *t) {
  for (file_access *next = t->accesses; next < t->accesses + t->access_count; next++) {
    RECORD(t, FILE_ACCESS, next->stack, next->path, next->operation, next->time, next->bytes);
    t->size[t->on] += 4 * OTF2_RECORD_BYTES;
  }
  t->access_count = 0;
}

/* The calling thread, if its file access is recorded. Sockets and pipes must not give MPI's own threads a location. */
static thread *acquire_for(int file) {
  process_state state = LOAD(rsc.state);
  if ((state != STATE_RUNNING && state != STATE_FINALIZED) || !rsc.traces || (rsc_self && rsc_self->inside)) return NULL;
  if (file != ANY_FILE && ((unsigned)file >= MAX_DESCRIPTORS || descriptors[file] == NO_FILE)) return NULL;
  if (!rsc_self && (file == ANY_FILE || is_foreign_thread())) return NULL;
  thread *t = acquire();
  int program_errno = errno;
  if (t && file != ANY_FILE && !descriptors[file] && look_up(file) == NO_FILE) release(t), t = NULL;
  errno = program_errno;
  return t;
}

typedef struct {
  thread *t;
  uint32_t path;
  uint64_t start, weight;
} call;

static inline call begin(int file, int is_buffered) {
  thread *t = acquire_for(file);
  if (!t) return (call){0};
  uint64_t weight = !is_buffered ? 1 : ++t->buffered_calls % TIMED_SHARE ? 0 : TIMED_SHARE;
  return (call){t, file == ANY_FILE ? 0 : descriptors[file], weight ? tick(t) : 0, weight};
}

static void end(call done, uint32_t operation, int64_t bytes, const void *caller) {
  thread *t = done.t;
  int program_errno = errno;
  uint64_t now = done.weight ? thread_now(t) : t->now, time = done.weight ? now - done.start : 0;
  /* Python's stacks take too long to tell apart at each read or write. */
  int is_lazy = python_code && operation != SLEEP_ACCESS;
  uint32_t stack = rsc.callers && !is_lazy ? rsc_stack(t, caller) : 0;
  file_access *same = t->accesses;
  while (same < t->accesses + t->access_count &&
         (same->path != done.path || same->operation != operation || (!is_lazy && same->stack != stack))) same++;
  if (same == t->accesses + MAX_ACCESSES) write_time(t), same = t->accesses;
  if (same == t->accesses + t->access_count) {
    *same = (file_access){rsc.callers && is_lazy ? rsc_stack(t, caller) : stack, done.path, operation, 0, 0};
    t->access_count++;
  }
  same->time += done.weight > 1 && time < LONGEST_BUFFERED ? time * done.weight : time;
  same->bytes += bytes > 0 ? (uint64_t)bytes : 0;
  t->cost += rsc.reading_cost * (done.weight ? 3 : 1);
  if (same->time > LONGEST_PENDING && !t->polls.count) write_time(t);
  errno = program_errno;
  release(t);
}

static void end_opening(call done, int file, const void *caller) {
  int program_errno = errno;
  forget(file);
  if (!done.t) return;
  done.path = (unsigned)file < MAX_DESCRIPTORS ? look_up(file) : NO_FILE;
  errno = program_errno;
  if (done.path == NO_FILE) release(done.t);
  else end(done, ACCESS_open, 0, caller);
}

static int descriptor_of(word stream) { return stream ? ((FILE *)stream)->_fileno : -1; }

static int has_space(word stream, size_t bytes) {
  return stream && ((FILE *)stream)->_IO_write_end - ((FILE *)stream)->_IO_write_ptr > (ptrdiff_t)bytes;
}

static int has_data(word stream, size_t bytes) {
  return stream && ((FILE *)stream)->_IO_read_end - ((FILE *)stream)->_IO_read_ptr > (ptrdiff_t)bytes;
}

static inline void *next_function(void **known, const char *name) {
  if (UNLIKELY(!*known)) *known = dlsym(RTLD_NEXT, name);
  return *known;
}

/* The wrappers have names of their own in C, so that they can take plain words whatever the headers declare. */
#define WRAPPER(type, name, parameters) \
  EXPORT type wrap_##name parameters __asm__(#name); \
  static type (*real_##name) parameters; \
  type wrap_##name parameters
#define REAL(name) ((__typeof__(real_##name))next_function((void **)&real_##name, #name))
#define WORDS (word a, word b, word c, word d, word e)

#define ACCESS(type, name, operation, file, is_buffered, bytes) \
  WRAPPER(type, name, WORDS) { \
    call started = begin((int)(file), is_buffered); \
    if (!started.t) return REAL(name)(a, b, c, d, e); \
    type result = REAL(name)(a, b, c, d, e); \
    end(started, ACCESS_##operation, (int64_t)(bytes), __builtin_return_address(0)); \
    return result; \
  }
#define TRANSFERS(verb) \
  ACCESS(ssize_t, verb, verb, a, 0, result) ACCESS(ssize_t, verb##v, verb, a, 0, result) \
  ACCESS(ssize_t, p##verb, verb, a, 0, result) ACCESS(ssize_t, p##verb##64, verb, a, 0, result) \
  ACCESS(ssize_t, p##verb##v, verb, a, 0, result) ACCESS(ssize_t, p##verb##v64, verb, a, 0, result) \
  ACCESS(size_t, f##verb, verb, descriptor_of(d), (ACCESS_##verb ? has_space : has_data)(d, b * c), result * b)
TRANSFERS(read)
TRANSFERS(write)
ACCESS(ssize_t, __read_chk, read, a, 0, result)
ACCESS(size_t, __fread_chk, read, descriptor_of(e), has_data(e, c * d), result * c)
ACCESS(char *, fgets, read, descriptor_of(c), has_data(c, LIKELY_LINE), result ? strlen(result) : 0)
ACCESS(char *, __fgets_chk, read, descriptor_of(d), has_data(d, LIKELY_LINE), result ? strlen(result) : 0)
ACCESS(ssize_t, getline, read, descriptor_of(c), has_data(c, LIKELY_LINE), result)
ACCESS(ssize_t, __getdelim, read, descriptor_of(d), has_data(d, LIKELY_LINE), result)
ACCESS(int, fputs, write, descriptor_of(b), has_space(b, LIKELY_LINE), result < 0 ? 0 : strlen((const char *)a))
ACCESS(int, fputc, write, descriptor_of(b), has_space(b, 1), result >= 0)
ACCESS(int, fflush, write, descriptor_of(a), 0, 0)
ACCESS(int, fsync, write, a, 0, 0)
ACCESS(int, fdatasync, write, a, 0, 0)

#define PRINT(stream, printing) \
  call started = begin(descriptor_of((word)stream), has_space((word)stream, LIKELY_LINE)); \
  int result = printing; \
  if (started.t) end(started, ACCESS_write, result, __builtin_return_address(0))
#define PRINT_LIST(stream, printing) \
  va_list values; \
  va_start(values, format); \
  PRINT(stream, printing); \
  va_end(values); \
  return result

WRAPPER(int, vfprintf, (FILE *stream, const char *format, va_list values)) {
  PRINT(stream, REAL(vfprintf)(stream, format, values));
  return result;
}

WRAPPER(int, __vfprintf_chk, (FILE *stream, int level, const char *format, va_list values)) {
  PRINT(stream, REAL(__vfprintf_chk)(stream, level, format, values));
  return result;
}

EXPORT int wrap_fprintf(FILE *stream, const char *format, ...) __asm__("fprintf");
int wrap_fprintf(FILE *stream, const char *format, ...) { PRINT_LIST(stream, REAL(vfprintf)(stream, format, values)); }

EXPORT int wrap_fprintf_chk(FILE *stream, int level, const char *format, ...) __asm__("__fprintf_chk");
int wrap_fprintf_chk(FILE *stream, int level, const char *format, ...) {
  PRINT_LIST(stream, REAL(__vfprintf_chk)(stream, level, format, values));
}

#define OPEN(type, name, file) \
  WRAPPER(type, name, WORDS) { \
    call started = begin(ANY_FILE, 0); \
    type result = REAL(name)(a, b, c, d, e); \
    end_opening(started, file, __builtin_return_address(0)); \
    return result; \
  }
OPEN(int, open, result) OPEN(int, open64, result) OPEN(int, openat, result) OPEN(int, openat64, result)
OPEN(word, fopen, descriptor_of(result)) OPEN(word, fopen64, descriptor_of(result))
OPEN(word, freopen, descriptor_of(result)) OPEN(word, freopen64, descriptor_of(result))

#define CLOSE(name, closed) \
  WRAPPER(int, name, WORDS) { \
    int file = (int)(closed); \
    call started = (unsigned)file < MAX_DESCRIPTORS && descriptors[file] ? begin(file, 0) : (call){0}; \
    int result = REAL(name)(a, b, c, d, e); \
    forget(file); \
    if (started.t) end(started, ACCESS_close, 0, __builtin_return_address(0)); \
    return result; \
  }
CLOSE(close, a) CLOSE(fclose, descriptor_of(a)) CLOSE(pclose, descriptor_of(a)) CLOSE(dup2, b) CLOSE(dup3, b)

/* No sample tells where a thread sleeps. In a region that the program marked, that is known already. */
#define SLEEP(name) \
  WRAPPER(int, name, WORDS) { \
    call started = rsc.samples && rsc.callers && rsc_self && !rsc_self->depth ? begin(ANY_FILE, 0) : (call){0}; \
    int result = REAL(name)(a, b, c, d, e); \
    if (started.t) end(started, SLEEP_ACCESS, 0, __builtin_return_address(0)); \
    return result; \
  }
SLEEP(nanosleep) SLEEP(clock_nanosleep) SLEEP(usleep) SLEEP(sleep)

/* A forked child or a signal handler may make the first call, when the loader must not be asked. */
__attribute__((constructor)) static void find_functions(void) {
  (void)REAL(read), (void)REAL(write), (void)REAL(open), (void)REAL(open64), (void)REAL(close), (void)REAL(dup2);
}
