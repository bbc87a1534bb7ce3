#pragma once

/* A file with no name in TMPDIR, or an error that it has printed. */
int temporary__open(void);
