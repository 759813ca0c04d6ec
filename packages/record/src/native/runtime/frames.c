/* Reads from .eh_frame how to get from a function's frame to its caller's, as DWARF's call frame information says.
 * Only the few forms that compilers write for x86-64 are understood; any other gives BASE_UNKNOWN. */
#include "runtime.h"
#include <string.h>

enum { DWARF_BX = 3, DWARF_BP = 6, DWARF_SP = 7, DWARF_PC = 16, MAX_REMEMBERED = 8 };
enum { OP_DEREF = 0x06, OP_BREG_BP = 0x76, INDEX_ENCODING = 0x3b, UNDEFINED = 0x07 };

typedef struct {
  const uint8_t *at, *end;
} bytes;

typedef struct {
  uint64_t code_factor;
  int64_t data_factor;
  size_t address_bytes;
  int has_augmentation;
  bytes program;
} common_entry;

static uint64_t fixed(bytes *in, size_t length) {
  uint64_t value = 0;
  memcpy(&value, in->at, length);
  in->at += length;
  return value;
}

static uint64_t leb(bytes *in, int is_signed) {
  uint64_t value = 0, byte;
  unsigned shift = 0;
  do value |= ((byte = *in->at++) & 127) << (shift & 63), shift += 7;
  while (byte & 128);
  return is_signed && byte & 64 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static size_t encoded_bytes(uint8_t encoding) { return (encoding & 7) == 2 ? 2 : (encoding & 7) == 3 ? 4 : 8; }

static bytes entry_at(const uint8_t *start) {
  bytes in = {start, NULL};
  uint64_t length = fixed(&in, 4);
  in.end = in.at + (length == UINT32_MAX ? 0 : length);
  return in;
}

static int read_common(const uint8_t *start, common_entry *common) {
  bytes in = entry_at(start);
  const char *letters = (const char *)in.at + 5;
  in.at = (const uint8_t *)letters + strlen(letters) + 1;
  *common = (common_entry){.address_bytes = 8, .has_augmentation = *letters == 'z'};
  common->code_factor = leb(&in, 0);
  common->data_factor = (int64_t)leb(&in, 1);
  leb(&in, 0);
  uint64_t length = common->has_augmentation ? leb(&in, 0) : 0;
  common->program = (bytes){in.at + length, in.end};
  for (letters += common->has_augmentation; *letters; letters++) {
    uint8_t encoding = *in.at++;
    if (*letters == 'R') common->address_bytes = encoded_bytes(encoding);
    else if (*letters == 'P') in.at += encoded_bytes(encoding);
    else if (*letters != 'L') return 0;
  }
  return 1;
}

/* The entry that covers `address`, from after its range. */
static int find_entry(const loaded_object *object, uintptr_t address, uintptr_t *start, common_entry *common, bytes *in) {
  const uint8_t *index = object->frame_index;
  if (!index || index[0] != 1 || encoded_bytes(index[1]) != 4 || index[2] != 3 || index[3] != INDEX_ENCODING) return 0;
  const int32_t (*rows)[2] = (const void *)(index + 12);
  size_t low = 0, high = *(const uint32_t *)(index + 8);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if ((uintptr_t)(index + rows[middle][0]) <= address) low = middle + 1;
    else high = middle;
  }
  if (low == 0) return 0;
  *start = (uintptr_t)(index + rows[low - 1][0]);
  *in = entry_at(index + rows[low - 1][1]);
  const uint8_t *pointer = in->at;
  if (in->at == in->end || !read_common(pointer - fixed(in, 4), common)) return 0;
  in->at += common->address_bytes;
  return address - *start < fixed(in, common->address_bytes);
}

uintptr_t function_start(const loaded_object *object, uintptr_t address) {
  uintptr_t start;
  common_entry common;
  bytes in;
  return object && find_entry(object, address, &start, &common, &in) ? start : 0;
}

static void save(frame_rule *rule, uint64_t reg, int64_t offset) {
  uint8_t slot = offset < 0 && offset / -8 < SAVED_AT_BP ? (uint8_t)(offset / -8) : 0;
  if (reg == DWARF_BP) rule->bp = slot;
  if (reg == DWARF_BX) rule->bx = slot;
}

static void restore(frame_rule *rule, uint64_t reg) { save(rule, reg, 0); }

static void set_base(frame_rule *rule, uint64_t reg) {
  rule->base = reg == DWARF_SP ? BASE_SP : reg == DWARF_BP ? BASE_BP : reg == DWARF_BX ? BASE_BX : BASE_UNKNOWN;
}

/* A function that aligns its stack keeps the frame's address, and the old base pointer, relative to its own. */
static void take_expression(frame_rule *rule, bytes *in, int is_frame, uint64_t reg) {
  uint64_t length = leb(in, 0);
  bytes expression = {in->at, in->at + length};
  in->at = expression.end;
  int is_from_bp = length > 1 && *expression.at++ == OP_BREG_BP;
  int64_t offset = is_from_bp ? (int64_t)leb(&expression, 1) : 0;
  if (is_frame) {
    rule->base = is_from_bp && expression.at + 1 == expression.end && *expression.at == OP_DEREF ? BASE_AT_BP : BASE_UNKNOWN;
    rule->offset = (int32_t)offset;
  } else if (reg == DWARF_BP && is_from_bp && offset == 0) rule->bp = SAVED_AT_BP;
}

/* Runs the instructions for the first `distance` bytes of a function. Returns 0 where the rule is settled for good. */
static int run(bytes in, const common_entry *common, uint64_t distance, frame_rule *rule) {
  frame_rule remembered[MAX_REMEMBERED];
  int depth = 0;
  int64_t factor = common->data_factor;
  for (uint64_t done = 0, reg; in.at < in.end && done <= distance;) {
    uint8_t code = *in.at++;
    switch (code >> 6 ? code & 0xc0 : code) {
      case 0x00: break;
      case 0x40: done += (code & 63u) * common->code_factor; break;
      case 0x02: case 0x03: case 0x04: done += fixed(&in, (size_t)1 << (code - 2)) * common->code_factor; break;
      case 0x80: save(rule, code & 63, (int64_t)leb(&in, 0) * factor); break;
      case 0x05: case 0x11: reg = leb(&in, 0), save(rule, reg, (int64_t)leb(&in, code == 0x11) * factor); break;
      case 0xc0: restore(rule, code & 63); break;
      case 0x06: case 0x08: restore(rule, leb(&in, 0)); break;
      case UNDEFINED:
        if (leb(&in, 0) != DWARF_PC) break;
        rule->base = BASE_NONE;
        return 0;
      case 0x0a:
        if (depth < MAX_REMEMBERED) remembered[depth] = *rule;
        depth++;
        break;
      case 0x0b:
        if (depth > 0 && --depth < MAX_REMEMBERED) *rule = remembered[depth];
        break;
      case 0x0c: set_base(rule, leb(&in, 0)), rule->offset = (int32_t)leb(&in, 0); break;
      case 0x12: set_base(rule, leb(&in, 0)), rule->offset = (int32_t)((int64_t)leb(&in, 1) * factor); break;
      case 0x0d: set_base(rule, leb(&in, 0)); break;
      case 0x0e: rule->offset = (int32_t)leb(&in, 0); break;
      case 0x13: rule->offset = (int32_t)((int64_t)leb(&in, 1) * factor); break;
      case 0x0f: take_expression(rule, &in, 1, 0); break;
      case 0x10: case 0x16: reg = leb(&in, 0), take_expression(rule, &in, 0, reg); break;
      case 0x09: case 0x14: case 0x15: case 0x2f: leb(&in, 0), leb(&in, 0); break;
      case 0x2e: leb(&in, 0); break;
      default: rule->base = BASE_UNKNOWN; return 0;
    }
  }
  return 1;
}

frame_rule read_rule(const loaded_object *object, uintptr_t address) {
  frame_rule rule = {.base = BASE_UNKNOWN};
  uintptr_t start;
  common_entry common;
  bytes in;
  if (!find_entry(object, address, &start, &common, &in)) return rule;
  uint64_t skipped = common.has_augmentation ? leb(&in, 0) : 0;
  in.at += skipped;
  if (run(common.program, &common, UINT64_MAX, &rule)) run(in, &common, address - start, &rule);
  return rule;
}
