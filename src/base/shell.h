/* The one place where words are quoted for a shell. */
#ifndef MUSTER_BASE_SHELL_H
#define MUSTER_BASE_SHELL_H

#include "base/pool.h"

const char *shell_quote(struct pool *pool, const char *word);
/* A command line that a POSIX shell splits back into exactly these words. */
const char *shell_join(struct pool *pool, const char *const *argv);

#endif
