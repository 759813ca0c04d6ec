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
void end_calibration(void);

/* The kernel's id for the CPU clock of a thread, as pthread_getcpuclockid forms it. */
static inline clockid_t cpu_clock_of(int task) { return (clockid_t)(~(unsigned)task << 3 | 6); }

/* threads.c */
extern thread *threads;
extern thread ignored_thread;
void init_threads(void);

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
int has_room_now(thread *t);
void define_locked(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_status_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* process.c */
void note_team(thread *t, unsigned size);
void note_hidden_tasks(void);
void describe_process(void);
void note_usage(void);
void write_process_status(void);

/* sites.c */
typedef enum { SITE_FRAME, SITE_FUNCTION, SITE_PARALLEL, SITE_MARK, SITE_PHASE, SITE_BARRIER, SITE_TASK } site_kind;
typedef struct {
  uintptr_t address, start, end, bias;
  const char *name;
} loaded_object;
enum { MAX_SITES = 1 << 18 };
int find_object(const void *address, loaded_object *object);
uint32_t site_at(site_kind kind, uint32_t parent, uintptr_t address);
uint32_t site_named(site_kind kind, const char *name);
void define_new_sites(void);

/* regions.c */
void reopen_regions(thread *t, uint64_t now);

/* sampling.c */
void list_program_threads(void);
void start_sampling(void);
void sample_new_threads(void);

/* counters.c */
void choose_counters(void);
void close_counters(thread *t);

/* teams.c */
uint32_t fork_team(const void *code, unsigned requested);
void join_team(uint32_t site);
void begin_team(thread *t, uint32_t site, unsigned size);
void end_team(thread *t);
void begin_barrier(thread *t, int is_implicit);
void end_barrier(thread *t);
void run_task(thread *t, int is_running);

/* gomp.c: the outlined function of the parallel region that this thread is starting, if it is known. */
extern THREAD_LOCAL const void *outlined_function;

#endif
