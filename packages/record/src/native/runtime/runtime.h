/* What the files of the runtime share. */
#ifndef RANKSCOPE_RUNTIME_H
#define RANKSCOPE_RUNTIME_H
#include "../recorder.h"
#include <limits.h>
#include <pthread.h>

/* settings.c */
extern const char *raw_folder;
extern char counter_names[], linked_libraries[];
int read_settings(void);

/* clock.c */
void start_calibration(void);
void end_calibration(thread *t);

/* The kernel's id for the CPU clock of a thread, as pthread_getcpuclockid forms it. */
static inline clockid_t cpu_clock_of(int task) { return (clockid_t)(~(unsigned)task << 3 | 6); }

/* threads.c */
extern thread *threads;
extern thread ignored_thread;
void init_threads(void);
void write_time(thread *t);

/* dispatch.c */
void explain_unrecorded(void);

/* jobs.c */
extern char job_folder[PATH_MAX / 2];
int join_job(int rank, int size); /* the rank's new file of definitions, or -1 */
int create_rank_file(int rank, const char *suffix);
void note_unrecorded(const char *cause, const char *detail); /* raw/unrecorded.ts words the causes */

/* files.c */
extern pthread_mutex_t file_lock;
void close_files(void);
void write_at(int file, uint64_t *position, const void *data, size_t length);
void write_definitions(void);
int has_failed(void);
int has_room_now(thread *t);
void define_locked(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_profile_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
void flush_profile(void);
void write_status_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* sieve.c. A window is the last `length` of each `period`. */
typedef struct { uint64_t period, length; } windows;
typedef struct {
  size_t length;
  uint8_t bytes[1 << 18];
} sifted;
struct sieve *new_sieve(void);
void rewind_sieve(struct sieve *of); /* to the start of the file */
void resume_sieve(struct sieve *of);
size_t sift(struct sieve *in, const windows *kept, const uint8_t *bytes, size_t length, sifted *out); /* bytes used */
void settle_sieve(struct sieve *in);

/* windows.c. Both need the lock of the files. */
void append_events(thread *t, const uint8_t *bytes, size_t length);
int keep_within(uint64_t share, int rank); /* an error number */

/* process.c */
void note_team(thread *t, unsigned size);
void note_hidden_tasks(void);
void describe_process(void);
void note_usage(void);
void write_process_status(void);
void write_profile(void);
extern uint64_t background_cost;

/* objects.c */
typedef struct {
  uintptr_t start, end, bias; /* of its code */
  const char *name; /* empty for the program */
  const uint8_t *frame_index; /* .eh_frame_hdr */
  char build_id[65];
  int is_own, is_listed, is_gone, was_on_stack, number;
} loaded_object;
extern int closing_objects;
extern uint32_t code_generation; /* grows when code that was on a stack is unloaded */
loaded_object *object_at(uintptr_t address);
loaded_object *find_object(const void *address); /* asks the loader if need be */
void miss_object(void);
int refresh_objects(void); /* after a miss; whether there are new ones */
void lock_objects(void);
void unlock_objects(void);

/* binaries.c */
int define_object(loaded_object *object);
void keep_binaries(void);

/* frames.c. A frame ends at `offset` from its base, and holds the caller's registers this many words before that. */
enum { BASE_NONE = 1, BASE_UNKNOWN, BASE_SP, BASE_BP, BASE_BX, BASE_AT_BP, SAVED_AT_BP = 255 };
typedef struct {
  int32_t offset;
  uint8_t base, bp, bx, flags;
} frame_rule;
frame_rule read_rule(const loaded_object *object, uintptr_t address);
uintptr_t function_start(const loaded_object *object, uintptr_t address); /* or 0 */

/* unwind.c */
enum { MAX_FRAMES = 256, FRAME_KNOWN = 1, FRAME_OWN = 2, FRAME_PYTHON = 4 };
typedef struct {
  uintptr_t address, slot; /* `slot` holds its return address */
  uint8_t flags;
} frame;
typedef struct {
  int count;
  frame frames[MAX_FRAMES]; /* the innermost first */
} stack;
int unwind(thread *t, const void *interrupted, stack *to); /* whether it is whole */

/* stacks.c */
extern const size_t STACK_CACHE_BYTES;
uint32_t sample_stack(thread *t, const void *interrupted);

/* python.c */
extern uintptr_t python_code; /* an address in the interpreter, or 0 */
void find_python(void);
uint64_t hash_python_frames(uint64_t hash);
uint32_t add_python_frames(uint32_t site, int is_unsure);

/* sites.c */
typedef enum {
  SITE_FRAME, SITE_FUNCTION, SITE_PARALLEL, SITE_SCRIPT, SITE_CALL,
  SITE_MARK, SITE_PHASE, SITE_BARRIER, SITE_TASK, SITE_FILE
} site_kind;
uint32_t site_at(site_kind kind, uint32_t parent, uintptr_t address);
uint32_t site_of_sample(uint32_t parent, uintptr_t address);
uint32_t site_named(site_kind kind, const char *name);
const char *keep_text(const char *text); /* NULL when there is no more room */
void share_sites(int ranks);
uint32_t count_sites(void);
int is_barrier_site(uint64_t site);
void define_new_sites(void);

/* io.c */
void start_io(void);

/* regions.c */
void reopen_regions(thread *t, uint64_t now);

/* sampling.c */
void list_threads(int are_new_ones_wanted);
int is_foreign_thread(void); /* one that MPI_Init started */
void start_sampling(void);

/* counters.c */
void choose_counters(void);
void close_counters(thread *t);

/* teams.c */
uint32_t fork_team(const void *code, const void *caller, unsigned requested);
void join_team(uint32_t site);
void begin_team(thread *t, uint32_t site, unsigned size);
void end_team(thread *t);
void begin_barrier(thread *t, int is_implicit);
void end_barrier(thread *t);
void run_task(thread *t, int is_running);

/* gomp.c: the outlined function of the parallel region that this thread is starting, if it is known. */
extern THREAD_LOCAL const void *outlined_function, *outlined_caller;

#endif
