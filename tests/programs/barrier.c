/* An MPI job. Rank N works for N + 1 times as long, and then all pass barriers together. */
#include <mpi.h>
#include <unistd.h>

#include "weft.h"

#define BARRIERS 100

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);
	weft_begin("solve", 0);
	usleep(150000 * (unsigned int)(rank + 1));
	weft_end("solve", 0);
	for (int i = 0; i < BARRIERS; i++) {
		weft_span_begin("barrier");
		MPI_Barrier(MPI_COMM_WORLD);
		weft_span_end("barrier");
	}
	MPI_Finalize();
	return 0;
}
