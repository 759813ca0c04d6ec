/* Messages and collectives are matched by counting, and ranks reach --start-after at different points. */
#include "layer.h"
#include <inttypes.h>

enum { MAX_CHANNELS = 1 << 18 };

typedef struct {
  int kind, peer, tag;
  uint32_t comm;
  uint64_t count;
} channel;

static table channels = TABLE_OF(channel);
int has_skipped;

void count_skipped(int kind, uint32_t comm, int peer, int tag) {
  uint64_t key = mix(mix((uint64_t)kind << 32 | comm, (uint32_t)peer), (uint32_t)tag);
  channel *found = channels.count < MAX_CHANNELS ? table_add(&channels, key) : table_find(&channels, key);
  if (found) *found = (channel){kind, peer, tag, comm, found->count + 1};
  has_skipped = 1;
}

void define_skipped(void) {
  static const char *const KINDS[] = {"send", "receive", "collective"};
  for (size_t index = 0; index < channels.capacity; index++) {
    const channel *next = table_slot(&channels, index);
    if (next) rsc_define("skipped %s %u %d %d %" PRIu64, KINDS[next->kind], next->comm, next->peer, next->tag, next->count);
  }
  has_skipped = 0;
}
