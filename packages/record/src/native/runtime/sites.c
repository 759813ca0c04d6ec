/* Numbers the places that events refer to: stack frames under their callers, functions, named regions and files.
 * Addresses become names later, outside the program. The signal handler comes here, so nothing calls malloc. */
#include "runtime.h"
#include <inttypes.h>
#include <string.h>

enum { SLOTS = 2 * MAX_SITES, TEXT_BYTES = 1 << 23 };

typedef struct {
  uint16_t kind, generation;
  uint32_t parent;
  uintptr_t address; /* the hash of a name, the text of a script's frame, or an MPI function */
  union { const char *name; loaded_object *object; };
  uintptr_t start; /* of the function */
} site;

static site sites[MAX_SITES];
static uint32_t slots[SLOTS], site_count = 1, exact_sites = MAX_SITES / 2;
static pthread_mutex_t site_lock = PTHREAD_MUTEX_INITIALIZER;

const char *keep_text(const char *text) {
  static char texts[TEXT_BYTES];
  static size_t used;
  size_t length = strlen(text) + 1, at = __atomic_fetch_add(&used, length, __ATOMIC_RELAXED);
  return at + length <= TEXT_BYTES ? memcpy(texts + at, text, length) : NULL;
}

static int is_code(const site *of) { return of->kind <= SITE_PARALLEL; }

static int is_same(const site *one, const site *other) {
  return one->address == other->address && one->parent == other->parent && one->kind == other->kind &&
         one->generation == other->generation;
}

static uint32_t *slot_of(const site *wanted) {
  for (uint64_t at = mix(wanted->address, (uint64_t)wanted->parent << 4 | wanted->kind);; at++) {
    uint32_t id = LOAD(slots[at % SLOTS]);
    if (!id || is_same(&sites[id], wanted)) return &slots[at % SLOTS];
  }
}

/* When the table is full, a frame is counted as its caller and a region is left out. Frames leave room for regions. */
static uint32_t intern(site wanted) {
  uint32_t id = LOAD(*slot_of(&wanted));
  if (id && is_same(&sites[id], &wanted)) return id;
  int is_frame = wanted.kind == SITE_FRAME || wanted.kind == SITE_SCRIPT;
  if (is_code(&wanted) && wanted.address) {
    wanted.object = is_frame ? object_at(wanted.address) : find_object((const void *)wanted.address);
    wanted.start = function_start(wanted.object, wanted.address);
  }
  pthread_mutex_lock(&site_lock);
  uint32_t *slot = slot_of(&wanted);
  if (!*slot && site_count < (is_frame ? MAX_SITES - MAX_SITES / 8 : MAX_SITES)) {
    if (wanted.kind >= SITE_MARK) wanted.name = keep_text(wanted.name);
    sites[site_count] = wanted;
    STORE(site_count, site_count + 1);
    STORE(*slot, site_count - 1);
  }
  id = *slot ? *slot : is_frame ? wanted.parent : 0;
  pthread_mutex_unlock(&site_lock);
  return id;
}

uint32_t site_at(site_kind kind, uint32_t parent, uintptr_t address) {
  return intern((site){kind, kind == SITE_FRAME ? (uint16_t)LOAD(code_generation) : 0, parent, address, {NULL}, 0});
}

/* Every instruction that a sample meets is a site, which all ranks together can afford only so often. */
void share_sites(int ranks) {
  enum { ALL_EXACT_SITES = 1 << 21, LEAST_EXACT_SITES = 1 << 12 };
  uint32_t share = ALL_EXACT_SITES / (uint32_t)ranks + LEAST_EXACT_SITES;
  if (share < exact_sites) exact_sites = share;
}

uint32_t site_of_sample(uint32_t parent, uintptr_t address) {
  uintptr_t start = LOAD(site_count) > exact_sites ? function_start(object_at(address), address) : 0;
  return site_at(SITE_FRAME, parent, start ? start : address);
}

uint32_t site_named(site_kind kind, const char *name) {
  uint64_t hash = 0;
  for (const char *letter = name; *letter; letter++) hash = mix(hash, (uint8_t)*letter);
  return intern((site){kind, 0, 0, hash, {name}, 0});
}

uint32_t count_sites(void) { return LOAD(site_count); }

int is_barrier_site(uint64_t id) { return sites[id].kind == SITE_BARRIER; }

void define_new_sites(void) {
  static const char *const KINDS[] = {"frame", "function", "parallel", "script", "call",
                                      "mark", "phase", "barrier", "task", "file"};
  static uint32_t defined = 1;
  for (uint32_t count = LOAD(site_count); defined < count; defined++) {
    const site *next = &sites[defined];
    if (next->kind == SITE_SCRIPT) define_locked("site script %u %s", next->parent, (const char *)next->address);
    else if (next->kind == SITE_CALL) define_locked("site call %u %" PRIuPTR, next->parent, next->address);
    else if (!is_code(next)) define_locked("site %s %s", KINDS[next->kind], next->name ? next->name : "?");
    else {
      int object = next->object ? define_object(next->object) : 0;
      define_locked("site %s %u %" PRIxPTR " %d %" PRIxPTR, KINDS[next->kind], next->parent, next->address, object,
                    next->start ? next->address - next->start + 1 : 0);
    }
  }
}
