/* Computation and file access that only stacks can name.
 * usage: names CASE */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))
static volatile double state;

static inline __attribute__((always_inline)) void compute(double seconds) {
  for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;) {
    for (int round = 0; round < 100000; round++) state = state * 0.999 + 1;
  }
}

static NAMED void first_secret(void) { compute(0.2); }
static NAMED void second_secret(void) { compute(0.21); }
NAMED void exported(void) { first_secret(), second_secret(), state++; }

/* The two reach MPI through one function, with frames of one size, so only the return addresses differ. */
NAMED void meet(void) { MPI_Barrier(MPI_COMM_WORLD), state++; }
NAMED void left(void) { meet(), state++; }
NAMED void right(void) { meet(), state--; }
NAMED void callers(void) {
  for (int step = 0; step < 300; step++) step % 3 ? left() : right();
}

/* A frame of varying size, and one that is aligned as for wide vectors. */
NAMED void aligned(int length) {
  volatile char varying[length], wide[64] __attribute__((aligned(64)));
  varying[0] = wide[0] = 1;
  compute(0.1), meet();
  state += varying[0] + wide[0];
}

#ifdef __x86_64__
/* Like the kernels of BLAS libraries, it moves the stack pointer and leaves its unwind information as it was. */
void kernel(long rounds);
__asm__(".text; .globl kernel; .type kernel, @function; kernel: .cfi_startproc; sub $256, %rsp; mov $32, %ecx;"
        "0: movq $0x12345678, -8(%rsp,%rcx,8); loop 0b; 1: dec %rdi; jnz 1b; add $256, %rsp; ret; .cfi_endproc; .size kernel, .-kernel");
#else
NAMED void kernel(long rounds) { compute(rounds / 4e9); }
#endif
NAMED void frames(void) { aligned(100), aligned(5000), kernel(500000000), state++; }

/* Its stack ends at a page that must not be read. */
NAMED void coroutine(void) {
  enum { BYTES = 1 << 16 };
  ucontext_t own, other;
  char *stack = mmap(NULL, 2 * BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + BYTES, BYTES, PROT_NONE), getcontext(&other);
  other.uc_stack = (stack_t){.ss_sp = stack, .ss_size = BYTES};
  other.uc_link = &own;
  makecontext(&other, frames, 0), swapcontext(&own, &other);
}

NAMED void one_thread(void) {
  for (int step = 0; step < 100; step++) {
#pragma omp parallel
    compute(0.002);
  }
}

/* The linker puts it in a second segment of code, if told where. */
NAMED __attribute__((section(".far"))) void far_away(void) {
  for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
    for (int turn = 0; turn < 100000; turn++) state++;
}

NAMED void dump(void) {
  FILE *text = fopen("dump.txt", "w");
  clock_t start = clock();
  double wall = MPI_Wtime();
  for (int line = 0; line < 500000; line++) fprintf(text, "%9.2f", (double)line), fputc('\n', text);
  fclose(text);
  printf("CPU seconds %f\nwall seconds %f\n", (double)(clock() - start) / CLOCKS_PER_SEC, MPI_Wtime() - wall);
}

NAMED void load(void) {
  char line[64];
  FILE *text = fopen("dump.txt", "r");
  for (int count = 0; count < 1000; count++) state += fgets(line, sizeof line, text) != NULL;
  fclose(text);
}

NAMED void file_for_each_rank(void) {
  int rank;
  char path[32];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 3; step++) {
    snprintf(path, sizeof path, "v2_step%d_rank%d.txt", step, rank);
    FILE *text = fopen(path, "w");
    for (int line = 0; line < 300000; line++) fprintf(text, "%9.2f\n", (double)line);
    fclose(text);
  }
}

NAMED void files(void) { dump(), load(), state++; }

/* As a program does before it starts others. The timer's signal would now end it. */
NAMED void reset_signals(void) {
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  compute(0.1);
}

NAMED void puts_in_a_burst(void) {
  MPI_Win window;
  int *cells, value = 1;
  MPI_Win_allocate(sizeof value, sizeof value, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &window);
  MPI_Win_lock_all(0, window);
  for (int step = 0; step < 1000000; step++) MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window), MPI_Win_flush(0, window);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
#define CASE(name) if (!strcmp(argv[1], #name)) name()
  CASE(exported); CASE(callers); CASE(frames); CASE(one_thread); CASE(files); CASE(file_for_each_rank);
  CASE(far_away); CASE(coroutine); CASE(reset_signals); CASE(puts_in_a_burst);
  MPI_Finalize();
  return 0;
}
