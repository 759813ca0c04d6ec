/* The frames of a Python script, read from CPython's own structures: its interface allocates, which a signal handler
 * must not. A sample may find them half built, so there the kernel does the reading, and a bad address is only an error. */
#include "runtime.h"
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { FIRST_MINOR = 6, MAX_DEPTH = 96, PLACES = 1 << 15, NAME_LETTERS = 256, NONE = -1 };
enum { FRAME_WORDS = 8, CODE_WORDS = 17, TYPE_WORD = 1, LENGTH_WORD = 2, STATE_WORD = 4, INSTRUCTION_WORD = 7 };

/* Offsets in bytes: of the frame in the thread's state, through one more pointer in two releases; of a frame's caller
 * and code; of a code's file, name and instructions; and of the letters of an ASCII string and of any other. */
typedef struct { int frame, inner, previous, code, file, name, instructions, ascii, letters; } layout;
static const layout LAYOUTS[] = {
  {24, NONE, 24, 32, 96, 104, NONE, 48, 72}, /* 3.6 */
  {24, NONE, 24, 32, 96, 104, NONE, 48, 72},
  {24, NONE, 24, 32, 104, 112, NONE, 48, 72},
  {24, NONE, 24, 32, 104, 112, NONE, 48, 72},
  {24, NONE, 24, 32, 104, 112, NONE, 48, 72}, /* 3.10 */
  {56, 8, 48, 32, 112, 128, 184, 48, 72},
  {56, 0, 8, 0, 112, 128, 192, 40, 56},
  {72, NONE, 8, 0, 112, 128, 200, 40, 56},
  {72, NONE, 8, 0, 112, 128, 208, 40, 56}, /* 3.14 */
};

uintptr_t python_code;
static const layout *in;
static uintptr_t code_type, frame_type;
static int (*is_running)(void), (*line_of_frame)(uintptr_t), (*line_of_instruction)(uintptr_t, int);
static uintptr_t (*own_state)(void);
static int process_id;
/* The text of each place in the script, "LINE NAME FILE", by a hash of its code and position. */
static struct { uint64_t key; const char *text; } places[PLACES];

void find_python(void) {
  const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
  size_t minor;
  if (!version || sscanf(version(), "3.%zu", &minor) != 1 || minor - FIRST_MINOR >= sizeof LAYOUTS / sizeof *LAYOUTS) return;
  in = &LAYOUTS[minor - FIRST_MINOR];
  process_id = getpid();
  code_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyCode_Type");
  frame_type = (uintptr_t)dlsym(RTLD_DEFAULT, "PyFrame_Type");
  is_running = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
  line_of_frame = dlsym(RTLD_DEFAULT, "PyFrame_GetLineNumber");
  line_of_instruction = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
  own_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
  if (is_running && line_of_frame && line_of_instruction && own_state) python_code = (uintptr_t)line_of_instruction;
}

static inline int peek(void *to, uintptr_t from, size_t length, int is_unsure) {
  if (!from) return 0;
  if (!is_unsure) return memcpy(to, (const void *)from, length) != NULL;
  struct iovec local = {to, length}, remote = {(void *)from, length};
  return syscall(SYS_process_vm_readv, process_id, &local, 1, &remote, 1, 0) == (long)length;
}

/* Appends a string as UTF-8, and a space. Returns NULL if it cannot be read. */
static char *add_string(char *to, uintptr_t string, int is_unsure) {
  uint64_t head[STATE_WORD + 1];
  uint8_t letters[4 * NAME_LETTERS];
  if (!to || !peek(head, string, sizeof head, is_unsure)) return NULL;
  size_t width = head[STATE_WORD] >> 2 & 7, count = head[LENGTH_WORD] < NAME_LETTERS ? head[LENGTH_WORD] : NAME_LETTERS;
  int is_compact = head[STATE_WORD] >> 5 & 1, is_ascii = head[STATE_WORD] >> 6 & 1;
  /* The end of a long path is what tells it apart. */
  uintptr_t first = string + (uintptr_t)(is_ascii ? in->ascii : in->letters) + (head[LENGTH_WORD] - count) * width;
  if (!is_compact || width == 0 || width > 4 || !peek(letters, first, count * width, is_unsure)) return NULL;
  for (size_t at = 0; at < count; at++) {
    uint32_t letter = 0;
    memcpy(&letter, letters + at * width, width);
    int more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    *to++ = (char)(more ? 0xff80u >> more | letter >> 6 * more : letter);
    while (more-- > 0) *to++ = (char)(0x80 | (letter >> 6 * more & 63));
  }
  *to++ = ' ';
  return to;
}

static const char *describe(int line, const uintptr_t *code, int is_unsure) {
  char text[16 + 8 * NAME_LETTERS], *end = text + 11;
  char *start = --end;
  *end++ = ' ';
  for (unsigned rest = line > 0 ? (unsigned)line : 0; start == text + 10 || rest; rest /= 10) *--start = (char)('0' + rest % 10);
  char *name_end = add_string(end, code[in->name / 8], is_unsure);
  for (; name_end && end < name_end - 1; end++) *end = *end == ' ' ? '_' : *end;
  if (!(end = add_string(name_end, code[in->file / 8], is_unsure))) return NULL;
  end[-1] = 0;
  return keep_text(start);
}

static const char *place_of(uintptr_t frame, const uintptr_t *fields, int is_unsure) {
  /* The lowest bits of a reference are flags. */
  uintptr_t address = fields[in->code / 8] & ~(uintptr_t)3, code[CODE_WORDS];
  int is_object = in->instructions == NONE;
  if (is_object && fields[TYPE_WORD] != frame_type) return NULL;
  if (!peek(code, address, (size_t)in->name + 8, is_unsure) || code[TYPE_WORD] != code_type) return NULL;
  intptr_t position = is_object ? line_of_frame(frame) : (intptr_t)(fields[INSTRUCTION_WORD] - address) - in->instructions;
  if (!is_object && (position < -2 || position >= 2 * (intptr_t)code[LENGTH_WORD])) return NULL;
  uint64_t key = mix(mix(mix(address, code[in->name / 8]), code[in->file / 8]), (uint64_t)position) | 1;
  for (uint64_t at = key >> 8, last = at + 64; at < last; at++) {
    uint64_t found = 0;
    if (LOAD(places[at % PLACES].key) == key) return LOAD(places[at % PLACES].text);
    if (!__atomic_compare_exchange_n(&places[at % PLACES].key, &found, key, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) continue;
    int line = is_object ? (int)position : line_of_instruction(address, (int)position);
    const char *text = describe(line, code, is_unsure);
    STORE(places[at % PLACES].text, text);
    return text;
  }
  return NULL;
}

/* The places of the thread's frames, the innermost first. Returns how many. */
static int read_frames(const char **texts, int is_unsure) {
  uintptr_t state = is_running() ? own_state() : 0, frame = 0, fields[FRAME_WORDS];
  int count = 0;
  if (!state || !peek(&frame, state + (uintptr_t)in->frame, 8, 0) || !frame) return 0;
  if (in->inner != NONE && !peek(&frame, frame + (uintptr_t)in->inner, 8, is_unsure)) return 0;
  for (int depth = 0; depth < MAX_DEPTH && peek(fields, frame, sizeof fields, is_unsure); depth++) {
    if ((texts[count] = place_of(frame, fields, is_unsure))) count++;
    frame = fields[in->previous / 8];
  }
  return count;
}

uint64_t hash_python_frames(uint64_t hash) {
  const char *texts[MAX_DEPTH];
  for (int count = read_frames(texts, 0); count > 0;) hash = mix(hash, (uintptr_t)texts[--count]);
  return hash;
}

uint32_t add_python_frames(uint32_t site, int is_unsure) {
  const char *texts[MAX_DEPTH];
  for (int count = read_frames(texts, is_unsure); count > 0;) site = site_at(SITE_SCRIPT, site, (uintptr_t)texts[--count]);
  return site;
}
