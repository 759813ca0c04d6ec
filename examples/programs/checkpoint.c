/* Every step ends with a collective write. Rank 1 packs its data 50 ms longer, so the others wait for it.
 * usage: checkpoint STEPS FILE */
#include "work.h"

enum { BLOCK_BYTES = 1 << 16 };
static int rank, size;
static char block[BLOCK_BYTES];

void solve(void) { work(0.01); }
void pack_checkpoint(void) { if (rank == 1) work(0.05); }

void write_checkpoint(MPI_File file) {
  MPI_File_write_all(file, block, BLOCK_BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
}

/* The ranks' data interleave, which makes the library gather them before it writes. */
MPI_File open_checkpoint(const char *path) {
  MPI_File file;
  MPI_Datatype piece, stripes;
  MPI_Type_contiguous(1024, MPI_BYTE, &piece);
  MPI_Type_create_resized(piece, 0, 1024 * size, &stripes), MPI_Type_commit(&stripes);
  MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 1024 * rank, MPI_BYTE, stripes, "native", MPI_INFO_NULL);
  return file;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File file = open_checkpoint(argv[2]);
  for (int step = 0; step < atoi(argv[1]); step++) solve(), pack_checkpoint(), write_checkpoint(file);
  MPI_File_close(&file);
  return MPI_Finalize();
}
