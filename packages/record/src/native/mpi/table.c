/* Open addressing with linear probing. An entry is its key, a flag and its value. */
#include "layer.h"
#include <stdlib.h>
#include <string.h>

typedef struct { uint64_t key, is_used; } header;

int is_multithreaded;

static size_t entry_bytes(const table *in) { return sizeof(header) + (in->value_bytes + 7) / 8 * 8; }

static header *entry_at(const table *in, size_t index) {
  return (header *)(in->entries + (index & (in->capacity - 1)) * entry_bytes(in));
}

static size_t home_of(uint64_t key) { return (size_t)(key * 0x9e3779b97f4a7c15 >> 32); }

static header *probe(const table *in, uint64_t key) {
  for (size_t index = home_of(key);; index++) {
    header *entry = entry_at(in, index);
    if (!entry->is_used || entry->key == key) return entry;
  }
}

void *table_slot(table *in, size_t index) { return entry_at(in, index)->is_used ? entry_at(in, index) + 1 : NULL; }

void *table_find(table *in, uint64_t key) {
  header *entry = in->count ? probe(in, key) : NULL;
  return entry && entry->is_used ? entry + 1 : NULL;
}

static int grow(table *in) {
  table old = {.value_bytes = in->value_bytes, .capacity = in->capacity, .entries = in->entries};
  size_t capacity = old.capacity ? 2 * old.capacity : 64;
  char *entries = calloc(capacity, entry_bytes(in));
  if (!entries) return 0;
  in->capacity = capacity;
  in->entries = entries;
  for (size_t index = 0; index < old.capacity; index++) {
    const header *entry = entry_at(&old, index);
    if (entry->is_used) memcpy(probe(in, entry->key), entry, entry_bytes(in));
  }
  free(old.entries);
  return 1;
}

void *table_add(table *in, uint64_t key) {
  if (2 * in->count >= in->capacity && !grow(in)) return NULL;
  header *entry = probe(in, key);
  if (!entry->is_used) {
    *entry = (header){key, 1};
    memset(entry + 1, 0, in->value_bytes);
    in->count++;
  }
  return entry + 1;
}

/* Later entries of the same run move up, so that no tombstones gather. */
void table_remove(table *in, void *value) {
  size_t mask = in->capacity - 1, hole = (size_t)((char *)value - in->entries) / entry_bytes(in);
  for (size_t index = hole + 1; entry_at(in, index)->is_used; index++) {
    if (((index - home_of(entry_at(in, index)->key)) & mask) < index - hole) continue;
    memcpy(entry_at(in, hole), entry_at(in, index), entry_bytes(in));
    hole = index;
  }
  entry_at(in, hole)->is_used = 0;
  in->count--;
}
