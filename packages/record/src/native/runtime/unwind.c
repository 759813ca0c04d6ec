/* Walks a stack. The compiler's own unwinder takes a microsecond a frame, may lock, and follows wrong unwind
 * information, as hand-written kernels have it, into a crash. This one reads nothing but the thread's stack. */
#include "runtime.h"
#include <errno.h>
#include <execinfo.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static uint8_t flags_of(loaded_object *object) {
  if (!object) return miss_object(), 0;
  STORE(object->was_on_stack, 1);
  int is_python = python_code - object->start < object->end - object->start;
  return (uint8_t)(FRAME_KNOWN | (object->is_own ? FRAME_OWN : 0) | (is_python ? FRAME_PYTHON : 0));
}

#ifdef __x86_64__
enum { RULES = 1 << 14, PAGE = 4096, RED_ZONE = 128, SEARCHED_WORDS = 8192, SEARCH_ATTEMPTS = 32 };

typedef struct { uintptr_t pc, sp, bp, bx; } registers;
typedef union { frame_rule rule; uint64_t bits; } packed_rule;

/* Threads share it without a lock: `check` tells whether both halves are of one address. */
static struct { uint64_t check, bits; } rules[RULES];

static inline frame_rule rule_at(uintptr_t address) {
  uint64_t key = address | (uint64_t)LOAD(code_generation) << 48, at = address * 0x9e3779b97f4a7c15 >> 50;
  packed_rule known = {.bits = LOAD(rules[at].bits)};
  if (known.bits && (LOAD(rules[at].check) ^ known.bits) == key) return known.rule;
  loaded_object *object = object_at(address);
  known.rule = object ? read_rule(object, address) : (frame_rule){.base = BASE_UNKNOWN};
  known.rule.flags = flags_of(object);
  if (object) STORE(rules[at].bits, known.bits), STORE(rules[at].check, key ^ known.bits);
  return known.rule;
}

/* The kernel copies the set of signals before it looks at the bad first argument. */
static int can_read(uintptr_t page) { return syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) != 0 && errno == EINVAL; }

/* The pages from the stack pointer up are tried once each, so this also holds on a coroutine's own stack. */
static inline int is_on_stack(thread *t, uintptr_t address) {
  if (address >> 56) return 0;
  while (UNLIKELY(address + 8 > t->stack_high) && can_read(t->stack_high)) t->stack_high += PAGE;
  return address + 8 <= t->stack_high;
}

/* Adds the frames from `now` outwards. Returns whether it came to the thread's first. */
static int walk(thread *t, registers now, uintptr_t low, stack *to) {
#define IS_READABLE(address) ((address) >= low && is_on_stack(t, address))
#define READ(address) (*(const uintptr_t *)(address))
  for (uintptr_t slot = 0; to->count < MAX_FRAMES;) {
    frame_rule rule = rule_at(now.pc);
    if (!rule.flags) return 0;
    to->frames[to->count++] = (frame){now.pc, slot, rule.flags};
    if (rule.base == BASE_NONE || rule.base == BASE_UNKNOWN) return rule.base == BASE_NONE;
    uintptr_t end = (rule.base == BASE_SP ? now.sp : rule.base == BASE_BX ? now.bx : now.bp) + (uintptr_t)(intptr_t)rule.offset;
    if (rule.base == BASE_AT_BP) end = IS_READABLE(end) ? READ(end) : 0;
    if (end <= now.sp || !IS_READABLE(slot = end - 8)) return 0;
    uintptr_t bp = rule.bp == SAVED_AT_BP ? now.bp : end - 8 * (uintptr_t)rule.bp, bx = end - 8 * (uintptr_t)rule.bx;
    if (rule.bp && IS_READABLE(bp)) now.bp = READ(bp);
    if (rule.bx && IS_READABLE(bx)) now.bx = READ(bx);
    /* A return address lies after its call, perhaps on the next line. */
    now.pc = READ(slot) - 1;
    now.sp = end;
  }
  return 1;
}

static int follows_call(uintptr_t address) {
  const loaded_object *object = address > PAGE && address >> 47 == 0 ? object_at(address) : NULL;
  if (!object || address < object->start + 8 || !can_read(address - 8)) return 0;
  const uint8_t *code = (const uint8_t *)address;
  for (int length = 2; length <= 7; length++) {
    if (code[-length] == 0xff && (code[1 - length] & 0x38) == 0x10) return 1;
  }
  return code[-5] == 0xe8;
}

/* For a function without usable unwind information: its caller is the first return address that leads all the way out. */
static void search_caller(thread *t, registers now, stack *to) {
  int kept = to->count > 0, attempts = 0;
  for (uintptr_t at = now.sp; at < now.sp + 8 * SEARCHED_WORDS && attempts < SEARCH_ATTEMPTS && is_on_stack(t, at); at += 8) {
    if (!follows_call(READ(at))) continue;
    to->count = kept;
    if (walk(t, (registers){READ(at) - 1, at + 8, now.bp, now.bx}, now.sp, to)) return;
    attempts++;
  }
  to->count = kept;
}

int unwind(thread *t, const void *interrupted, stack *to) {
  registers now;
  if (interrupted) {
    const greg_t *saved = ((const ucontext_t *)interrupted)->uc_mcontext.gregs;
    now = (registers){(uintptr_t)saved[REG_RIP], (uintptr_t)saved[REG_RSP], (uintptr_t)saved[REG_RBP], (uintptr_t)saved[REG_RBX]};
  } else {
    __asm__ volatile("mov %%rbp, 16(%0); mov %%rbx, 24(%0); mov %%rsp, 8(%0); lea 0(%%rip), %%rax; mov %%rax, (%0)"
                     : : "D"(&now) : "rax", "memory");
  }
  if (now.sp < t->stack_low || now.sp >= t->stack_high) t->stack_low = t->stack_high = now.sp & -(uintptr_t)PAGE;
  to->count = 0;
  /* The kernel has just written the signal's frame below the red zone, so that is mapped. */
  if (walk(t, now, interrupted ? now.sp - RED_ZONE : now.sp, to)) return 1;
  if (interrupted && to->count <= 2) search_caller(t, now, to);
  return 0;
}

#else
int unwind(thread *t, const void *interrupted, stack *to) {
  /* After the handler's own frames come the kernel's, and then the function that was interrupted. */
  void *addresses[MAX_FRAMES];
  int count = backtrace(addresses, MAX_FRAMES), first = 0;
  (void)t;
  while (interrupted && first < count && flags_of(object_at((uintptr_t)addresses[first++])) & FRAME_OWN) {}
  to->count = 0;
  for (int at = first; at < count; at++) {
    uintptr_t address = (uintptr_t)addresses[at] - (at > first || !interrupted);
    to->frames[to->count++] = (frame){address, 0, flags_of(object_at(address))};
  }
  return 1;
}
#endif
