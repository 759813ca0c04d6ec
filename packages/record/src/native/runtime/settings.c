/* The launcher leaves the settings in the recording's folder, so that only its path has to reach the ranks. */
#include "runtime.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 2048 };
const char *raw_folder;
char counter_names[LINE_BYTES], linked_libraries[LINE_BYTES];

void rsc_say(const char *format, ...) {
  char message[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, "rankscope: %s\n", message);
}

static void apply(const char *key, const char *value) {
  uint64_t number = strtoull(value, NULL, 10);
  if (!strcmp(key, "trace")) rsc.traces = number != 0;
  else if (!strcmp(key, "callers")) rsc.callers = number != 0;
  else if (!strcmp(key, "sample")) rsc.samples = number != 0;
  else if (!strcmp(key, "start-after")) rsc.start_after = number;
  else if (!strcmp(key, "duration")) rsc.duration = number;
  else if (!strcmp(key, "max-size")) rsc.max_bytes = number;
  else if (!strcmp(key, "buffer-size")) rsc.buffer_bytes = number;
  else if (!strcmp(key, "counters")) strcpy(counter_names, value);
  else if (!strcmp(key, "libraries")) strcpy(linked_libraries, value);
}

int read_settings(void) {
  const char *folder = getenv("RANKSCOPE_RECORDING");
  char path[PATH_MAX], line[LINE_BYTES];
  if (!folder || !(raw_folder = strdup(folder))) return 0;
  snprintf(path, sizeof path, "%s/settings", folder);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  while (fgets(line, sizeof line, file)) {
    line[strcspn(line, "\n")] = 0;
    char *value = strchr(line, ' ');
    if (!value) continue;
    *value = 0;
    apply(line, value + 1);
  }
  fclose(file);
  return rsc.buffer_bytes > 0;
}
