#include "analysis/functions/stretches.h"

/* Row 0 reads as a stretch with the number 0. */
static int read_row(const struct row_file *file, uint64_t row, struct kept_stretch *stretch)
{
	*stretch = (struct kept_stretch){ 0 };
	return row ? row_file__get(file, row - 1, stretch) : 0;
}

/* The far links are those of a skew-binary list: two hops of one length make the next link. */
int stretches__begin(struct stretches *stretches, struct row_file *file, uint64_t ts)
{
	struct kept_stretch last = stretches->latest, far, farther;
	uint64_t row = 0;
	int error = 0;

	if (last.number) {
		row = row_file__reserve(file) + 1;
		error = row_file__put(file, row - 1, &last);
	} else {
		stretches->first_ns = ts;
	}
	error = error ? error : read_row(file, last.far_back, &far);
	error = error ? error : read_row(file, far.far_back, &farther);
	if (error)
		return error;
	stretches->latest = (struct kept_stretch){
		.begin_ns = ts,
		.end_ns = UINT64_MAX,
		.earlier_ns = last.earlier_ns + (last.end_ns - last.begin_ns),
		.number = last.number + 1,
		.previous = row,
		.far_back = last.number - far.number == far.number - farther.number ? far.far_back
										    : row,
	};
	return 0;
}

static int covered_until(const struct stretches *stretches, const struct row_file *file,
			 uint64_t ts, uint64_t *ns)
{
	struct kept_stretch at = stretches->latest, far;
	int error = 0;

	*ns = 0;
	if (ts <= stretches->first_ns)
		return 0;
	while (at.begin_ns > ts && !error) {
		error = read_row(file, at.far_back, &far);
		if (far.begin_ns > ts)
			at = far;
		else if (!error)
			error = read_row(file, at.previous, &at);
	}
	*ns = at.earlier_ns + (MIN(ts, at.end_ns) - at.begin_ns);
	return error;
}

int stretches__overlap(const struct stretches *stretches, const struct row_file *file,
		       uint64_t begin_ns, uint64_t end_ns, uint64_t *ns)
{
	uint64_t before_ns = 0;
	int error = covered_until(stretches, file, end_ns, ns);

	if (!error && *ns)
		error = covered_until(stretches, file, begin_ns, &before_ns);
	*ns -= before_ns;
	return error;
}
