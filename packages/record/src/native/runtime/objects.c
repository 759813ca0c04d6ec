/* The code that is loaded. The signal handler must not ask the loader, so it reads this table, which only grows. */
#include "runtime.h"
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OBJECTS = 4096 };

static loaded_object objects[MAX_OBJECTS];
static int object_count, is_stale = 1;
static pthread_mutex_t object_lock = PTHREAD_MUTEX_INITIALIZER;
int closing_objects;
uint32_t code_generation;

loaded_object *object_at(uintptr_t address) {
  for (int at = 0, count = LOAD(object_count); at < count; at++) {
    if (address - objects[at].start < objects[at].end - objects[at].start && !LOAD(objects[at].is_gone)) return &objects[at];
  }
  return NULL;
}

static void read_build_id(loaded_object *object, const char *notes, size_t length) {
  for (const char *at = notes; at + sizeof(ElfW(Nhdr)) <= notes + length;) {
    const ElfW(Nhdr) *note = (const void *)at;
    const char *name = (const char *)(note + 1), *value = name + (note->n_namesz + 3) / 4 * 4;
    at = value + (note->n_descsz + 3) / 4 * 4;
    if (note->n_type != NT_GNU_BUILD_ID || at > notes + length || 2 * note->n_descsz >= sizeof object->build_id) continue;
    for (size_t byte = 0; byte < note->n_descsz; byte++) sprintf(object->build_id + 2 * byte, "%02x", (uint8_t)value[byte]);
  }
}

static int add_object(struct dl_phdr_info *info, size_t size, void *unused) {
  loaded_object found = {.start = UINTPTR_MAX, .bias = info->dlpi_addr, .is_listed = 1};
  (void)size, (void)unused;
  for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
    uintptr_t start = info->dlpi_addr + part->p_vaddr;
    if (part->p_type == PT_GNU_EH_FRAME) found.frame_index = (const uint8_t *)start;
    if (part->p_type == PT_NOTE) read_build_id(&found, (const char *)start, part->p_memsz);
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X)) continue;
    /* OpenBLAS, for one, has its code in two segments. They come in rising order. */
    if (!found.end) found.start = start;
    found.end = start + part->p_memsz;
  }
  loaded_object *known = found.end ? object_at(found.start) : NULL;
  if (known && known->end == found.end && known->frame_index == found.frame_index && !strcmp(known->name, info->dlpi_name)) {
    known->is_listed = 1;
  } else if (found.end && object_count < MAX_OBJECTS && (found.name = strdup(info->dlpi_name))) {
    found.is_own = strstr(found.name, "librankscope") != NULL;
    objects[object_count] = found;
    STORE(object_count, object_count + 1);
  }
  return 0;
}

void lock_objects(void) { pthread_mutex_lock(&object_lock); }

void unlock_objects(void) { pthread_mutex_unlock(&object_lock); }

static void list_objects(void) {
  lock_objects();
  STORE(is_stale, 0);
  int count = object_count, has_changed = 0;
  for (int at = 0; at < count; at++) objects[at].is_listed = 0;
  dl_iterate_phdr(add_object, NULL);
  for (loaded_object *object = objects; object < objects + count; object++) {
    if (object->is_listed || object->is_gone) continue;
    STORE(object->is_gone, 1);
    has_changed |= LOAD(object->was_on_stack);
  }
  /* Its addresses may come to mean other code. */
  if (has_changed) STORE(code_generation, code_generation + 1);
  unlock_objects();
}

void miss_object(void) { STORE(is_stale, 1); }

int refresh_objects(void) {
  int count = LOAD(object_count);
  if (LOAD(is_stale)) list_objects();
  return LOAD(object_count) > count;
}

loaded_object *find_object(const void *address) {
  if (!object_at((uintptr_t)address)) list_objects();
  return object_at((uintptr_t)address);
}

EXPORT int dlclose(void *library) {
  static int (*real)(void *);
  if (!real) real = dlsym(RTLD_NEXT, "dlclose");
  __atomic_add_fetch(&closing_objects, 1, __ATOMIC_SEQ_CST);
  int result = real(library);
  if (LOAD(object_count) && LOAD(rsc.state) != STATE_DISABLED) list_objects();
  __atomic_sub_fetch(&closing_objects, 1, __ATOMIC_SEQ_CST);
  return result;
}
