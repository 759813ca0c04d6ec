/* A rank's files: its definitions, one event stream for each thread, and a status that is rewritten at every flush. */
#include "runtime.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { TEXT_BYTES = 1 << 16, LINE_BYTES = 2 * PATH_MAX, CHECK_BYTES = 1024, NOTICEABLE_STALL = 2000000 };

typedef struct {
  int file;
  uint64_t position;
  size_t length;
  char text[TEXT_BYTES];
} text_file;

pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static text_file definitions = {.file = -1}, status = {.file = -1}, profile = {.file = -1};
static int own_rank, failure, is_full;
static uint64_t budget;

static void stop_tracing(void) {
  uint64_t now = clock_now();
  if (now < LOAD(rsc.until)) STORE(rsc.until, now);
}

static void fail(int error) {
  if (failure) return;
  failure = error;
  stop_tracing();
  rsc_say("rank %d cannot write to %s: %s. Its recording stops here, and the program goes on.", own_rank, raw_folder,
          strerror(error));
}

void write_at(int file, uint64_t *position, const void *data, size_t length) {
  /* Writing past the limit of `ulimit -f` would kill the program. */
  struct rlimit limit;
  int is_cut = getrlimit(RLIMIT_FSIZE, &limit) == 0 && *position + length > limit.rlim_cur;
  if (is_cut) length = *position < limit.rlim_cur ? limit.rlim_cur - *position : 0;
  while (length > 0) {
    ssize_t done = pwrite(file, data, length, (off_t)*position);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) {
      fail(done < 0 ? errno : ENOSPC);
      return;
    }
    data = (const char *)data + done;
    length -= (size_t)done;
    *position += (uint64_t)done;
  }
  if (is_cut) fail(EFBIG);
}

static void write_text(text_file *to) {
  /* The status overwrites itself, which often still works on a full disk. */
  if (to->file >= 0 && (!failure || to == &status)) write_at(to->file, &to->position, to->text, to->length);
  to->length = 0;
}

static void add_line(text_file *to, const char *format, va_list arguments) {
  if (to->length + LINE_BYTES > TEXT_BYTES) write_text(to);
  char *line = to->text + to->length;
  vsnprintf(line, LINE_BYTES - 1, format, arguments);
  for (; *line; line++) {
    if (*line == '\n') *line = ' ';
  }
  *line++ = '\n';
  to->length = (size_t)(line - to->text);
}

#define ADD_LINE(to) \
  va_list arguments; \
  va_start(arguments, format); \
  add_line(to, format, arguments); \
  va_end(arguments)

int has_failed(void) { return failure; }

void write_definitions(void) { write_text(&definitions); }

void define_locked(const char *format, ...) { ADD_LINE(&definitions); }

void write_status_line(const char *format, ...) { ADD_LINE(&status); }

void write_profile_line(const char *format, ...) { ADD_LINE(&profile); }

void rsc_define(const char *format, ...) {
  pthread_mutex_lock(&file_lock);
  ADD_LINE(&definitions);
  pthread_mutex_unlock(&file_lock);
}

int rsc_open_files(int rank, int size) {
  own_rank = rank;
  share_sites(size);
  budget = rsc.max_bytes / (uint64_t)size;
  definitions.file = join_job(rank, size);
  if (definitions.file >= 0) status.file = create_rank_file(rank, "status");
  if (status.file < 0) fail(errno);
  rsc_define("rank %d %d %d", rank, size, rsc.main->index);
  return definitions.file >= 0;
}

void close_files(void) { definitions.file = status.file = profile.file = -1; }

/* Definitions go first, so that no event on the disk refers to one that is not. */
static void write_events(thread *t) {
  uint8_t *head = LOAD(t->head);
  if (head == t->written) return;
  define_new_sites();
  write_text(&definitions);
  if (definitions.file >= 0 && !failure) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, "%d.events", t->index);
    if (t->file < 0 && (t->file = create_rank_file(own_rank, suffix)) < 0) fail(errno);
    else append_events(t, t->written, (size_t)(head - t->written));
  }
  t->written = head;
}

static void empty_buffer(thread *t) {
  int program_errno = errno;
  write_events(t);
  t->head = t->limit = t->written = t->buffer;
  errno = program_errno;
}

static size_t room_of(const thread *t) { return (size_t)(t->buffer + rsc.buffer_bytes - t->head); }

/* For the signal handler, which must not wait or write. It goes without samples until the flusher has come. */
int has_room_now(thread *t) {
  if (room_of(t) > 4 * CHECK_BYTES + 32 * (size_t)t->depth) return 1;
  if (pthread_mutex_trylock(&file_lock) != 0) return 0;
  int is_written = t->written == t->head;
  if (is_written) empty_buffer(t);
  pthread_mutex_unlock(&file_lock);
  return is_written;
}

void rsc_make_room(thread *t) {
  if (room_of(t) < CHECK_BYTES + 2 * MAX_RECORD_BYTES) {
    uint64_t start = clock_now();
    pthread_mutex_lock(&file_lock);
    empty_buffer(t);
    pthread_mutex_unlock(&file_lock);
    uint64_t stall = clock_now() - start;
    add_cost(t, stall, NOTICEABLE_STALL);
    t->is_audited = 0;
    if (stall > NOTICEABLE_STALL) {
      *t->buffer = RECORD_STALL;
      STORE(t->head, put(t->buffer + 1, stall));
    }
  }
  t->limit = t->head + CHECK_BYTES;
}

static void write_status(uint64_t now) {
  static uint64_t saved;
  if (!failure) saved = now;
  status.position = 0;
  write_status_line("time %" PRIu64, now);
  write_status_line("saved %" PRIu64, saved);
  if (LOAD(rsc.from) <= now) write_status_line("from %" PRIu64, LOAD(rsc.from));
  if (LOAD(rsc.until) <= now && !failure) {
    write_status_line("until %" PRIu64 " %s", LOAD(rsc.until), is_full ? "max-size" : "duration");
  }
  if (failure) write_status_line("failure %s", strerror(failure));
  write_process_status();
  /* What a longer status left behind is ignored from here on. */
  write_status_line("end");
  write_text(&status);
}

void rsc_flush(void) {
  pthread_mutex_lock(&file_lock);
  uint64_t now = clock_now();
  for (thread *t = LOAD(threads); t; t = t->next) write_events(t);
  int error = failure || is_full || !rsc.started ? 0 : keep_within(budget, own_rank);
  if (error == ENOSPC) is_full = clock_now() < LOAD(rsc.until), stop_tracing();
  else if (error) fail(error);
  write_text(&definitions);
  write_status(now);
  pthread_mutex_unlock(&file_lock);
}

void flush_profile(void) {
  if (!rsc.callers && !rsc.samples) return;
  pthread_mutex_lock(&file_lock);
  if (profile.file < 0 && definitions.file >= 0) profile.file = create_rank_file(own_rank, "profile");
  profile.position = 0;
  write_profile();
  write_profile_line("end");
  define_new_sites();
  write_text(&definitions);
  write_text(&profile);
  pthread_mutex_unlock(&file_lock);
}
