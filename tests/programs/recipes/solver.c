/* An MPI job in which rank 2 has a larger share of the grid than the others. */
#include <mpi.h>

#include "busy.h"
#include "weft.h"

#define STEPS 8

static void relax_grid(int rows)
{
	BUSY_FOR_MS(rows);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < STEPS; step++) {
		MPI_Barrier(MPI_COMM_WORLD);
		weft_span_begin("step");
		relax_grid(rank == 2 ? 120 : 20);
		weft_span_end("step");
	}
	MPI_Finalize();
	return 0;
}
