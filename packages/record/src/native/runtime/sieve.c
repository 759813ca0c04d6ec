/* Keeps the records that touch a window of time, and leaves out those between. A call, region or team goes as a whole:
 * it is written for now, and taken back if it ends before the next window. Partners are found by counting, so each
 * message, collective, team and barrier that stays is given its number. raw/sieve.ts does the same for the reader. */
#include "runtime.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_OPEN = 256, MAX_CHANNELS = 1 << 20, ROOM = 2 * MAX_RECORD_BYTES };

typedef struct { uint64_t key, count; } channel;
typedef struct { uint64_t kind, site, time; size_t length; } opening;

struct sieve {
  uint64_t time, written_time, latest; /* `latest` is the time before it was rewound */
  uint64_t team; /* the size of the last one */
  int is_numbered, is_kept;
  /* What can still be taken back: the notes before the next timed record, and what began since the last window. */
  size_t notes;
  opening open[MAX_OPEN];
  int depth;
  channel *channels;
  size_t capacity, used;
};

struct sieve *new_sieve(void) { return calloc(1, sizeof(struct sieve)); }

void rewind_sieve(struct sieve *of) {
  of->latest = of->time;
  of->time = of->written_time = 0;
}

/* The file lacks the last records if they fell into a hole. */
void resume_sieve(struct sieve *of) {
  if (of->latest > of->time) of->time = of->latest;
}

static channel *slot_of(channel *channels, size_t capacity, uint64_t key) {
  size_t at = key >> 8;
  while (channels[at & (capacity - 1)].key && channels[at & (capacity - 1)].key != key) at++;
  return &channels[at & (capacity - 1)];
}

/* From 1, or 0 if there are too many channels to tell. */
static uint64_t next_number(struct sieve *in, uint64_t key) {
  size_t capacity = in->capacity ? 2 * in->capacity : 256;
  channel *grown = 2 * in->used >= in->capacity && capacity <= 2 * MAX_CHANNELS ? calloc(capacity, sizeof *grown) : NULL;
  if (grown) {
    for (size_t at = 0; at < in->capacity; at++) {
      if (in->channels[at].key) *slot_of(grown, capacity, in->channels[at].key) = in->channels[at];
    }
    free(in->channels);
    in->channels = grown;
    in->capacity = capacity;
  }
  channel *found = in->capacity ? slot_of(in->channels, in->capacity, key) : NULL;
  if (!found || (!found->key && 2 * in->used >= in->capacity)) return 0;
  in->used += !found->key;
  found->key = key;
  return ++found->count;
}

/* 0 for a record that is not counted. */
static uint64_t channel_of(const struct sieve *in, int kind, const uint64_t *fields) {
  switch (kind) {
    case RECORD_SEND: case RECORD_SEND_START: return mix(mix(fields[0] << 3, fields[1]), fields[2]) | 1;
    case RECORD_RECEIVE: case RECORD_RECEIVE_COMPLETE: return mix(mix(fields[0] << 3 | 1, fields[1]), fields[2]) | 1;
    case RECORD_COLLECTIVE_END: return mix(2, fields[0]) | 1;
    case RECORD_COLLECTIVE_START: return mix(2, fields[1]) | 1;
    case RECORD_TEAM_BEGIN: return mix(3, fields[1]) | 1;
    case RECORD_REGION_ENTER: return is_barrier_site(fields[1]) ? mix(4, in->team) | 1 : 0;
    default: return 0;
  }
}

static int touches(const windows *kept, uint64_t from, uint64_t to) {
  if (from <= rsc.started || to >= LOAD(rsc.ending)) return 1;
  uint64_t phase = (from + rsc.shift) & (kept->period - 1);
  return phase + (to - from) >= kept->period - kept->length;
}

/* The opening that a record ends, or -1. A team's end is also that of its region, and of a barrier in that. */
static int closed_by(const struct sieve *in, int kind, uint64_t site) {
  int top = in->depth - 1;
  if (kind == RECORD_TEAM_END) {
    while (top >= 0 && in->open[top].kind == RECORD_REGION_ENTER) top--;
    return top >= 0 && in->open[top].kind == RECORD_TEAM_BEGIN ? top : -1;
  }
  uint64_t opener = kind == RECORD_LEAVE ? RECORD_CALL : kind == RECORD_JOIN ? RECORD_FORK : kind == RECORD_REGION_LEAVE ? RECORD_REGION_ENTER : 0;
  return top >= 0 && in->open[top].kind == opener && (kind != RECORD_REGION_LEAVE || in->open[top].site == site) ? top : -1;
}

static void take(struct sieve *in, const windows *kept, int kind, const uint64_t *fields, int count, sifted *out) {
  int is_timed = kind <= RECORD_TEAM_END;
  uint64_t before = in->written_time, key = channel_of(in, kind, fields);
  if (is_timed) in->is_kept = touches(kept, in->time, in->time + fields[0]), in->time += fields[0];
  uint8_t *at = out->bytes + out->length;
  if (key && !in->is_numbered) *at++ = RECORD_NUMBER, at = put(at, next_number(in, key));
  in->is_numbered = kind == RECORD_NUMBER;
  if (kind == RECORD_TEAM_BEGIN) in->team = fields[1];
  *at++ = (uint8_t)kind;
  for (int field = 0; field < count; field++) at = put(at, is_timed && field == 0 ? in->time - in->written_time : fields[field]);
  out->length = (size_t)(at - out->bytes);
  if (!is_timed && kind != RECORD_LEAVE) return;

  in->written_time = in->time;
  int opens = kind == RECORD_CALL || kind == RECORD_REGION_ENTER || kind == RECORD_FORK || kind == RECORD_TEAM_BEGIN;
  int level = closed_by(in, kind, fields[1]);
  if (in->is_kept || (opens && in->depth == MAX_OPEN)) in->depth = 0;
  else if (opens) in->open[in->depth++] = (opening){(uint64_t)kind, fields[1], before, in->notes};
  else if (kind == RECORD_SAMPLE || kind == RECORD_TIME) out->length = in->notes, in->written_time = before;
  else if (level >= 0) out->length = in->open[level].length, in->written_time = in->open[level].time, in->depth = level;
  else if (kind != RECORD_RETURN) in->depth = 0;
  in->notes = out->length;
}

size_t sift(struct sieve *in, const windows *kept, const uint8_t *bytes, size_t length, sifted *out) {
  static const uint8_t FIELDS[] = {0, FIELD_COUNTS};
  const uint8_t *at = bytes, *end = bytes + length, *start = at;
  uint64_t fields[1 + MAX_COUNTERS] = {0};
  for (; at < end && out->length + ROOM < sizeof out->bytes; start = at) {
    int kind = *at++, count = FIELDS[kind];
    for (int field = 0; field < count; field++) {
      uint64_t value = 0, byte = 128;
      for (int shift = 0; byte & 128 && at < end; shift += 7) value |= ((byte = *at++) & 127) << shift;
      if (byte & 128) return (size_t)(start - bytes);
      fields[field] = value;
      if (kind == RECORD_COUNTERS && field == 0) count += (int)value;
    }
    take(in, kept, kind, fields, count, out);
  }
  return (size_t)(start - bytes);
}

/* What was sifted so far has gone to the file, and cannot be taken back. */
void settle_sieve(struct sieve *in) { in->notes = (size_t)(in->depth = 0); }
