/* Numbers the places that events refer to: stack frames under their callers, functions and named regions.
 * Addresses become names later, outside the program. */
#include "runtime.h"
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { SLOTS = 2 * MAX_SITES, MAX_FRAMES = 256, MAX_OBJECTS = 1024 };

typedef struct {
  uint32_t kind, parent;
  uintptr_t address; /* the hash of a name */
  const char *name;
} site;

static site sites[MAX_SITES];
static uint32_t slots[SLOTS], site_count = 1;
static pthread_mutex_t site_lock = PTHREAD_MUTEX_INITIALIZER;

static uint32_t *slot_of(const site *wanted) {
  for (uint64_t at = mix(wanted->address, (uint64_t)wanted->parent << 3 | wanted->kind);; at++) {
    uint32_t id = LOAD(slots[at % SLOTS]);
    const site *found = &sites[id];
    if (!id || (found->address == wanted->address && found->parent == wanted->parent && found->kind == wanted->kind)) {
      return &slots[at % SLOTS];
    }
  }
}

/* When the table is full, a frame is counted as its caller and a region is left out. Frames leave room for regions. */
static uint32_t intern(site wanted) {
  uint32_t id = LOAD(*slot_of(&wanted));
  if (id && sites[id].address == wanted.address && sites[id].parent == wanted.parent) return id;
  pthread_mutex_lock(&site_lock);
  uint32_t *slot = slot_of(&wanted);
  if (!*slot && site_count < (wanted.kind == SITE_FRAME ? MAX_SITES - MAX_SITES / 8 : MAX_SITES)) {
    if (wanted.name) wanted.name = strdup(wanted.name);
    sites[site_count] = wanted;
    STORE(site_count, site_count + 1);
    STORE(*slot, site_count - 1);
  }
  id = *slot ? *slot : wanted.parent;
  pthread_mutex_unlock(&site_lock);
  return id;
}

uint32_t site_at(site_kind kind, uint32_t parent, uintptr_t address) {
  return intern((site){kind, parent, address, NULL});
}

uint32_t site_named(site_kind kind, const char *name) {
  uint64_t hash = 0;
  for (const char *letter = name; *letter; letter++) hash = mix(hash, (uint8_t)*letter);
  return intern((site){kind, 0, hash, name});
}

typedef struct {
  int count, is_skipping;
  uintptr_t addresses[MAX_FRAMES];
} stack;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data) {
  stack *frames = data;
  int is_interrupted = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
  if (is_interrupted) frames->is_skipping = 0;
  /* A return address lies after its call, perhaps on the next line. */
  if (address && !frames->is_skipping) frames->addresses[frames->count++] = address - !is_interrupted;
  return frames->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

uint32_t rsc_capture_stack(int in_handler) {
  stack frames;
  uint32_t id = 0;
  frames.count = 0;
  frames.is_skipping = in_handler;
  _Unwind_Backtrace(add_frame, &frames);
  while (frames.count > 0) id = site_at(SITE_FRAME, id, frames.addresses[--frames.count]);
  return id;
}

static int match_object(struct dl_phdr_info *info, size_t size, void *data) {
  loaded_object *object = data;
  (void)size;
  for (int at = 0; at < info->dlpi_phnum; at++) {
    uintptr_t start = info->dlpi_addr + info->dlpi_phdr[at].p_vaddr, end = start + info->dlpi_phdr[at].p_memsz;
    if (info->dlpi_phdr[at].p_type != PT_LOAD || object->address < start || object->address >= end) continue;
    *object = (loaded_object){object->address, start, end, info->dlpi_addr, info->dlpi_name};
    return 1;
  }
  return 0;
}

int find_object(const void *address, loaded_object *object) {
  object->address = (uintptr_t)address;
  return dl_iterate_phdr(match_object, object);
}

/* Its size and date tell later whether the file is still the one that ran. */
static void define_object(uintptr_t address) {
  static loaded_object known[MAX_OBJECTS];
  static int count;
  for (int at = 0; at < count; at++) {
    if (address >= known[at].start && address < known[at].end) return;
  }
  if (count == MAX_OBJECTS || !find_object((void *)address, &known[count])) return;
  const loaded_object *object = &known[count++];
  const char *name = *object->name ? object->name : "/proc/self/exe";
  char path[PATH_MAX];
  struct stat file = {0};
  syscall(SYS_newfstatat, AT_FDCWD, name, &file, 0);
  define_locked("object %" PRIxPTR " %" PRIxPTR " %" PRIxPTR " %lld %lld %s", object->start, object->end, object->bias,
                (long long)file.st_size, (long long)file.st_mtime, realpath(name, path) ? path : name);
}

void define_new_sites(void) {
  static const char *const KINDS[] = {"frame", "function", "parallel", "mark", "phase", "barrier", "task"};
  static uint32_t defined = 1;
  for (uint32_t count = LOAD(site_count); defined < count; defined++) {
    const site *next = &sites[defined];
    if (next->kind >= SITE_MARK) {
      define_locked("site %s %s", KINDS[next->kind], next->name ? next->name : "?");
      continue;
    }
    define_object(next->address);
    define_locked("site %s %u %" PRIxPTR, KINDS[next->kind], next->parent, next->address);
  }
}
