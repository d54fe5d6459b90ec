#ifndef MUSTER_NODE_SESSION_SESSION_H
#define MUSTER_NODE_SESSION_SESSION_H

#include "base/error.h"

/*
 * Runs commands for `muster`, speaking formats/wire.h on standard input and output. When the
 * input ends or falls silent, it ends all that it started. That is what keeps a killed
 * controller from leaving anything behind.
 */
int session_serve(struct error *error);

#endif
