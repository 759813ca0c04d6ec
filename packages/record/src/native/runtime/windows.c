/* Keeps a rank's trace within its share of the size limit, however long the run. Time is cut into periods, and only the
 * last part of each is kept. When the share is used up, that part is halved or the period doubled, and the files are
 * sifted again. Both are powers of two, so whatever a rank decides holds all that a stricter rank keeps. */
#include "runtime.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_WINDOWS = 64, SHORTEST_WINDOW = 1 << 16, PIECE_BYTES = 1 << 18, MAX_ROUNDS = 8 };

static windows kept;
static sifted out;

/* Returns how many bytes made whole records. */
static size_t write_sifted(thread *t, const uint8_t *bytes, size_t length) {
  size_t done = 0;
  for (size_t used = 1; used && done < length; done += used) {
    used = sift(t->sieve, &kept, bytes + done, length - done, &out);
    write_at(t->file, &t->file_bytes, out.bytes, out.length);
    settle_sieve(t->sieve);
    out.length = 0;
  }
  return done;
}

void append_events(thread *t, const uint8_t *bytes, size_t length) {
  t->made_bytes += length;
  if (kept.period && !t->sieve && t->made_bytes == length) t->sieve = new_sieve();
  if (t->sieve) write_sifted(t, bytes, length);
  else write_at(t->file, &t->file_bytes, bytes, length);
}

/* The old file stays in place until the new one is whole. Returns an error number. */
static int sift_again(thread *t, int rank) {
  static uint8_t piece[PIECE_BYTES];
  char name[32], from[PATH_MAX], to[PATH_MAX];
  if (!t->sieve && !(t->sieve = new_sieve())) return ENOMEM;
  snprintf(name, sizeof name, "%d.sifting", t->index);
  int old = t->file, file = create_rank_file(rank, name);
  if (file < 0) return errno;
  rewind_sieve(t->sieve);
  uint64_t length = t->file_bytes, done = 0;
  t->file = file;
  t->file_bytes = 0;
  for (size_t used = 1; used && done < length; done += used) {
    ssize_t got = pread(old, piece, sizeof piece, (off_t)done);
    used = got > 0 ? write_sifted(t, piece, (size_t)got) : 0;
  }
  resume_sieve(t->sieve);
  snprintf(from, sizeof from, "%s/%d.%s", job_folder, rank, name);
  snprintf(to, sizeof to, "%s/%d.%d.events", job_folder, rank, t->index);
  if (done == length && !has_failed() && rename(from, to) == 0) return close(old), 0;
  close(file), unlink(from);
  t->file = old;
  t->file_bytes = length;
  return EIO;
}

/* As OTF2, which is the larger. */
static uint64_t kept_bytes(void) {
  double bytes = 0;
  for (const thread *t = LOAD(threads); t; t = t->next) {
    if (t->made_bytes) bytes += (double)t->file_bytes * (double)LOAD(t->size[1]) / (double)t->made_bytes;
  }
  return (uint64_t)bytes;
}

static void narrow(void) {
  uint64_t elapsed = clock_now() - rsc.started;
  if (!kept.period) {
    for (kept.period = 2 * SHORTEST_WINDOW; elapsed / kept.period > MOST_WINDOWS;) kept.period *= 2;
    kept.length = kept.period;
  }
  if (elapsed / kept.period > MOST_WINDOWS || kept.length == SHORTEST_WINDOW) kept.period *= 2;
  else kept.length /= 2;
}

int keep_within(uint64_t share, int rank) {
  for (int round = 0; round < MAX_ROUNDS && kept_bytes() > share; round++) {
    for (uint64_t expected = kept_bytes(); expected > share && kept.period < NEVER / 8; expected /= 2) narrow();
    /* The reader must know of the holes before there are any. */
    define_locked("windows %" PRIu64 " %" PRIu64 " %" PRIu64, kept.period, kept.length, rsc.shift & (kept.period - 1));
    write_definitions();
    for (thread *t = LOAD(threads); t; t = t->next) {
      int error = t->file_bytes ? sift_again(t, rank) : 0;
      if (error) return error;
    }
  }
  /* What is left lies before MPI_Init or after MPI_Finalize. */
  return kept_bytes() > share ? ENOSPC : 0;
}
