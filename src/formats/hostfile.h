#ifndef MUSTER_FORMATS_HOSTFILE_H
#define MUSTER_FORMATS_HOSTFILE_H

#include "base/lists.h"

/*
 * Reads host lists, one or more to a line, with '#' comments. What MPI's host files add to a name
 * ("slots=8", ":8") is ignored. The text is cut up in place.
 */
int hostfile_read(struct pool *pool, const char *file, char *text, struct strings *hosts,
                  struct error *error);

#endif
