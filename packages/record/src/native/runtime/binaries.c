/* Lets the reader find the very files that ran, although they may be rebuilt before it first looks. */
#include "runtime.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_KEPT = 256, LARGEST_COPY = 1 << 29, RECENT_SECONDS = 30 * 86400 };

static struct { const char *source; char name[96]; off_t size; } wanted[MAX_KEPT];
static int wanted_count;

/* Returns its number among the rank's objects, from 1. Needs the lock of the files. */
int define_object(loaded_object *object) {
  static int count;
  if (object->number) return object->number;
  const char *source = *object->name ? object->name : "/proc/self/exe";
  char path[PATH_MAX] = {0};
  struct stat file = {0};
  syscall(SYS_newfstatat, AT_FDCWD, source, &file, 0);
  if (!realpath(source, path) && readlink(source, path, sizeof path - 1) <= 0) snprintf(path, sizeof path, "%s", source);
  char *deleted = strstr(path, " (deleted)");
  if (deleted) *deleted = 0;
  /* Without a build id, size and date must tell. A library that is younger than the process may not be the loaded one. */
  time_t started = time(NULL) - (time_t)(clock_now() / 1000000000);
  if (*object->name && !*object->build_id && file.st_mtime > started + 1) file.st_size = 0;
  define_locked("object %" PRIxPTR " %" PRIxPTR " %" PRIxPTR " %lld %lld %s", object->start, object->end, object->bias,
                (long long)file.st_size, (long long)file.st_mtime, path);
  object->number = ++count;
  if (*object->build_id) define_locked("build-id %d %s", count, object->build_id);
  /* What the user built lately is what may be built again. */
  int may_change = !object->is_own && file.st_uid == geteuid() && file.st_mtime > started - RECENT_SECONDS;
  if (may_change && file.st_size && strncmp(path, "/usr/", 5) && wanted_count < MAX_KEPT) {
    wanted[wanted_count].source = source;
    wanted[wanted_count].size = file.st_size;
    if (*object->build_id) strcpy(wanted[wanted_count].name, object->build_id);
    else sprintf(wanted[wanted_count].name, "%lld-%lld", (long long)file.st_size, (long long)file.st_mtime);
    STORE(wanted_count, wanted_count + 1);
  }
  return count;
}

/* One rank copies each file. A hard link would not do: `cp` and `install` may write into the file that is there. */
void keep_binaries(void) {
  static int next;
  char path[PATH_MAX];
  struct rlimit limit;
  for (int at; (at = LOAD(next)) < LOAD(wanted_count);) {
    if (!__atomic_compare_exchange_n(&next, &at, at + 1, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) continue;
    if (wanted[at].size > LARGEST_COPY || getrlimit(RLIMIT_FSIZE, &limit) != 0 || (rlim_t)wanted[at].size > limit.rlim_cur) continue;
    snprintf(path, sizeof path, "%s/binaries/%s", raw_folder, wanted[at].name);
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    int source = copy < 0 ? -1 : open(wanted[at].source, O_RDONLY | O_CLOEXEC);
    off_t done = 0;
    while (source >= 0 && done < wanted[at].size && sendfile(copy, source, &done, (size_t)(wanted[at].size - done)) > 0) {}
    if (source >= 0) close(source);
    if (copy >= 0) close(copy);
    if (copy >= 0 && done < wanted[at].size) unlink(path);
  }
}
