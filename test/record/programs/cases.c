/* Programs that try the recorder itself, on 2 ranks.
 * usage: cases NAME [NUMBER] */
#include "../../../examples/programs/work.h"
#include <pthread.h>
#include <unistd.h>

static int rank, number;

static void swap(int tag) {
  MPI_Request requests[2];
  int out = tag, in;
  MPI_Irecv(&in, 1, MPI_INT, !rank, tag, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&out, 1, MPI_INT, !rank, tag, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void *swap_often(void *tag) {
  for (int round = 0; round < number; round++) swap((int)(size_t)tag);
  return NULL;
}

static void threads(void) {
  pthread_t others[3];
  for (size_t at = 0; at < 3; at++) pthread_create(&others[at], NULL, swap_often, (void *)at);
  for (size_t at = 0; at < 3; at++) pthread_join(others[at], NULL);
}

static void polling(void) {
  MPI_Request request;
  if (rank == 0) work(0.3), MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 0) return;
  MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  for (int is_done = 0; !is_done;) MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

/* No library buffers this much, so the root waits for its late receiver. */
static void long_broadcast(void) {
  static char bytes[1 << 20];
  if (rank == 1) work(0.3);
  MPI_Bcast(bytes, sizeof bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

/* Rank 0 runs ahead of rank 1 by up to 10 messages, each with its step as its size. */
static void pipeline(void) {
  static char bytes[4096];
  for (int step = 1; step <= number; step++) {
    if (rank == 0) MPI_Send(bytes, step, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else work(0.005), MPI_Recv(bytes, sizeof bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (step % 10 == 0) MPI_Barrier(MPI_COMM_WORLD);
  }
}

/* Rank 1 comes late to 5 barriers. Then both say who they are, and wait for each other for ever. */
static void deadlock(void) {
  for (int step = 0; step < 5; step++) work(rank * 0.2), MPI_Barrier(MPI_COMM_WORLD);
  printf("process %d\n", (int)getpid()), fflush(stdout);
  MPI_Recv(NULL, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Each sends first, and the messages are too large to be buffered. */
static void send_first(void) {
  static char bytes[1 << 22];
  printf("process %d\n", (int)getpid()), fflush(stdout);
  MPI_Send(bytes, sizeof bytes, MPI_BYTE, !rank, 7, MPI_COMM_WORLD);
}

static void refused(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Send(&rank, 1, MPI_INT, 2, 0, MPI_COMM_WORLD);
  MPI_Send(&rank, -1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
  MPI_Send(&rank, 1, MPI_INT, !rank, MPI_ANY_TAG, MPI_COMM_WORLD);
  MPI_Send(&rank, 1, MPI_DATATYPE_NULL, !rank, 0, MPI_COMM_WORLD);
  swap(0);
}

static void phases(void) {
  MPI_Pcontrol(2), swap(0), MPI_Pcontrol(3), swap(0), swap(0), MPI_Pcontrol(-1);
  MPI_Pcontrol(0), swap(0), MPI_Pcontrol(1), swap(0);
}

static void tiny(void) { __asm__ volatile(""); }

static void throttle(void) {
  for (int call = 0; call < 1000000; call++) tiny();
}

static void touch_pages(void) {
  volatile char *pages = malloc((size_t)number << 12);
  for (size_t page = 0; page < (size_t)number; page++) pages[page << 12] = 1;
}

/* Rank 1 wants the lock that rank 0 holds for 0.2 s. */
static void locks(void) {
  MPI_Win window;
  int *cell, value = 0;
  MPI_Win_allocate(sizeof value, sizeof value, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
  if (rank == 1) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window), MPI_Win_flush(0, window);
  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD), work(0.2);
  MPI_Win_unlock(0, window);
  MPI_Win_free(&window);
}

/* Rank 0 computes for 0.3 s of CPU time and touches 64 MiB, and rank 1 sleeps. Both say what they used. */
static void usage(void) {
  struct timespec used = {0};
  number = rank ? 0 : 16384;
  touch_pages();
  while (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0 && !rank && used.tv_sec + used.tv_nsec / 1e9 < 0.3) {}
  if (rank) work(0.3);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("rank %d used %f\n", rank, (double)clock() / CLOCKS_PER_SEC);
}

static void echo(void) {
  for (int letter; rank == 0 && (letter = getchar()) != EOF;) putchar(letter);
  fflush(stdout);
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  number = argc > 2 ? atoi(argv[2]) : 0;
#define CASE(name) if (!strcmp(argv[1], #name)) name()
  CASE(threads); CASE(polling); CASE(pipeline); CASE(deadlock); CASE(phases);
  CASE(throttle); CASE(touch_pages); CASE(locks); CASE(echo); CASE(send_first); CASE(refused);
  CASE(usage); CASE(long_broadcast);
  if (!strcmp(argv[1], "swaps")) swap_often(NULL);
  MPI_Finalize();
  return strcmp(argv[1], "echo") ? 0 : number;
}
