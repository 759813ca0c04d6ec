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

/* threads.c */
extern thread *threads;
extern thread ignored_thread;
void init_threads(void);

/* files.c */
extern pthread_mutex_t file_lock;
int open_files(int rank, int size);
void close_files(void);
int has_room_now(thread *t);
void define_locked(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_status_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* process.c */
void note_team(thread *t, unsigned size);
void note_hidden_tasks(void);
void describe_process(void);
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
