/* The processor's cycle counter takes half as long to read as the clock. A thread that makes calls in quick succession
 * counts cycles from its last reading of the clock, over so short a time that all ranks of a node still agree. */
#include "runtime.h"
#include <stdio.h>
#include <string.h>

enum { REACH_NANOSECONDS = 50000, MAX_READING_CYCLES = 1000, SHORTEST_CALIBRATION = 5000000, ATTEMPTS = 10 };

static reading first;

/* It has no cycles if the thread was interrupted in between. */
static reading read_both(void) {
  uint64_t before = read_cycles(), time = clock_now(), length = read_cycles() - before;
  return (reading){length < MAX_READING_CYCLES ? before + length / 2 : 0, time};
}

static reading read_with_care(void) {
  reading both = read_both();
  for (int attempt = 1; attempt < ATTEMPTS && !both.cycles; attempt++) both = read_both();
  return both;
}

/* The kernel keeps its own time by the counter only if that runs evenly, and alike on all cores. */
static int is_counter_steady(void) {
  char source[16] = {0};
  FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
  if (!file) return 0;
  int is_steady = fgets(source, sizeof source, file) && strcmp(source, "tsc\n") == 0;
  fclose(file);
  return is_steady;
}

void start_calibration(void) { first = read_with_care(); }

static void calibrate_cycles(void) {
  reading last = read_with_care();
  if (!first.cycles || last.cycles <= first.cycles || last.time - first.time < SHORTEST_CALIBRATION) return;
  if (!is_counter_steady()) return;
  double nanoseconds = (double)(last.time - first.time) / (double)(last.cycles - first.cycles);
  rsc.cycle_time = (uint64_t)(nanoseconds * (double)(UINT64_C(1) << CYCLE_TIME_BITS));
  STORE(rsc.reach, (uint64_t)(REACH_NANOSECONDS / nanoseconds));
}

void end_calibration(thread *t) {
  enum { READINGS = 32 };
  calibrate_cycles();
  rsc.reading_cost = NEVER;
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    uint64_t start = thread_now(t);
    for (int count = 0; count < READINGS; count++) thread_now(t);
    if ((t->now - start) / READINGS < rsc.reading_cost) rsc.reading_cost = (t->now - start) / READINGS;
  }
}

uint64_t rsc_read_clock(thread *t) {
  t->anchor = read_both();
  return t->anchor.time;
}
