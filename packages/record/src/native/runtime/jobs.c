/* Ranks find their job, and learn whether all of it is recorded, through the recording's folder. MPI cannot be asked:
 * a rank without the recorder would take a message or a collective of ours for the program's. */
#include "runtime.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_JOBS = 1000, TEXT_BYTES = 400, MAX_ANCESTORS = 8 };
#define SECOND UINT64_C(1000000000)
/* How long rank 0 waits for one more rank, and how long the others wait for its answer. */
#define PATIENCE (5 * SECOND)
#define LONGEST_WAIT (120 * SECOND)

char job_folder[PATH_MAX / 2];
static int job_size;

/* A large job asks less often, to spare the file server. */
static void pause_since(uint64_t start) {
  uint64_t length = (clock_now() - start) / 4 + 100000, longest = 20000000 + 100000 * (uint64_t)job_size;
  if (length > longest) length = longest;
  nanosleep(&(struct timespec){(time_t)(length / SECOND), (long)(length % SECOND)}, NULL);
}

/* Opening the folder first makes an NFS client forget that the file was missing. */
static int open_in(const char *folder, const char *name, int flags) {
  int parent = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  int file = parent < 0 ? -1 : openat(parent, name, flags | O_CLOEXEC, 0666), error = errno;
  if (parent >= 0) close(parent);
  errno = error;
  return file;
}

static size_t read_text(const char *folder, const char *name, char *text, size_t capacity) {
  int file = open_in(folder, name, O_RDONLY);
  ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
  if (file >= 0) close(file);
  text[length = length > 0 ? length : 0] = 0;
  return (size_t)length;
}

static int read_line(const char *folder, const char *name, char line[TEXT_BYTES]) {
  return read_text(folder, name, line, TEXT_BYTES) && strchr(line, '\n');
}

/* The first to propose a line decides for all. Returns 1 if this one stands, 0 for another, -1 on an error. */
static int agree(const char *folder, const char *name, const char *proposed) {
  char line[TEXT_BYTES];
  int file = open_in(folder, name, O_WRONLY | O_CREAT | O_EXCL);
  if (file >= 0) {
    int is_written = write(file, proposed, strlen(proposed)) == (ssize_t)strlen(proposed);
    if (close(file) != 0 || !is_written) return -1;
  } else if (errno != EEXIST) return -1;
  for (uint64_t start = clock_now(); !read_line(folder, name, line); pause_since(start)) {
    if (clock_now() - start > 4 * PATIENCE) return -1;
  }
  return strcmp(line, proposed) == 0;
}

/* MPICH's launcher puts no name of the job into the environment, but all its proxies call one port. */
static int hydra_port(void) {
  char folder[32], text[4096];
  for (int id = getppid(), level = 0; id > 1 && level < MAX_ANCESTORS; level++) {
    snprintf(folder, sizeof folder, "/proc/%d", id);
    size_t length = read_text(folder, "cmdline", text, sizeof text);
    const char *flag = memmem(text, length, "--control-port", sizeof "--control-port");
    const char *port = flag ? strrchr(flag + sizeof "--control-port", ':') : NULL;
    if (port) return atoi(port + 1);
    const char *rest = read_text(folder, "stat", text, sizeof text) ? strrchr(text, ')') : NULL;
    if (!rest || sscanf(rest, ") %*c %d", &id) != 1) break;
  }
  return 0;
}

/* What the launcher tells all ranks of one job alike. Without it, jobs are told apart by their size and order. */
static void identify(char line[TEXT_BYTES], int size) {
  const char *name = getenv("PMIX_NAMESPACE"), *tasks = getenv("SLURM_STEP_NUM_TASKS");
  if (!name) name = getenv("PALS_APID");
  int port = name ? 0 : hydra_port();
  int is_step = !name && !port && tasks && atoi(tasks) == size && getenv("SLURM_JOB_ID") && getenv("SLURM_STEP_ID");
  snprintf(line, TEXT_BYTES, JOB_SIGNATURE "%d %d %.256s %.32s\n", size, port,
           is_step ? getenv("SLURM_JOB_ID") : name ? name : "-", is_step ? getenv("SLURM_STEP_ID") : "-");
}

int create_rank_file(int rank, const char *suffix) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%d.%s", job_folder, rank, suffix);
  return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

int join_job(int rank, int size) {
  char jobs[PATH_MAX], line[TEXT_BYTES], name[16];
  job_size = size;
  identify(line, size);
  snprintf(jobs, sizeof jobs, "%s/jobs", raw_folder);
  for (int job = 1; job <= MAX_JOBS; job++) {
    snprintf(name, sizeof name, "%d", job);
    int is_ours = agree(jobs, name, line);
    if (is_ours < 0) return -1;
    if (!is_ours) continue;
    snprintf(job_folder, sizeof job_folder, job == 1 ? "%s/ranks" : "%s/ranks-%d", raw_folder, job);
    mkdir(job_folder, 0777);
    int file = create_rank_file(rank, "defs");
    if (file >= 0 || errno != EEXIST) return file;
  }
  errno = EMLINK;
  return -1;
}

static int count_ranks(void) {
  DIR *folder = opendir(job_folder);
  int count = 0;
  for (struct dirent *entry; folder && (entry = readdir(folder));) count += strstr(entry->d_name, ".defs") != NULL;
  if (folder) closedir(folder);
  return count;
}

static int has_first_rank(void) {
  int file = open_in(job_folder, "0.defs", O_RDONLY);
  return file >= 0 && close(file) == 0;
}

int rsc_are_all_recorded(int rank) {
  static const char ALL[] = "all\n", SOME[] = "some\n", FILE_NAME[] = "recorded";
  char line[TEXT_BYTES];
  uint64_t start = clock_now(), progress = start;
  int seen = 0;
  for (; rank == 0 && seen < job_size && clock_now() - progress < PATIENCE; pause_since(start)) {
    int count = count_ranks();
    if (count > seen) seen = count, progress = clock_now();
  }
  for (; rank != 0 && !read_line(job_folder, FILE_NAME, line); pause_since(start)) {
    uint64_t waited = clock_now() - start;
    if (waited > LONGEST_WAIT || (waited > PATIENCE && !has_first_rank())) break;
  }
  /* Whoever gives up proposes that some are missing, so that all come to one answer, however late they are. */
  return seen >= job_size ? agree(job_folder, FILE_NAME, ALL) == 1 : agree(job_folder, FILE_NAME, SOME) == 0;
}

void note_unrecorded(const char *cause, const char *detail) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s/unrecorded", raw_folder);
  mkdir(folder, 0777);
  int file = open_in(folder, cause, O_WRONLY | O_CREAT | O_EXCL);
  if (file >= 0) dprintf(file, "%s\n%s\n", program_invocation_short_name, detail), close(file);
}
