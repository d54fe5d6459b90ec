/*
 * Turns a shell on a node into a muster-node session, over the one connection:
 *
 *   node: "muster-architecture ARCH"
 *   here: "SHA256 SIZE"
 *   node: "muster-send", unless it has that very program
 *   here: the program
 */
#ifndef MUSTER_CLUSTER_REMOTE_BOOTSTRAP_H
#define MUSTER_CLUSTER_REMOTE_BOOTSTRAP_H

#define BOOTSTRAP_ARCHITECTURE "muster-architecture "
#define BOOTSTRAP_SEND "muster-send"

/* An argument vector. */
extern const char *const BOOTSTRAP_COMMAND[];

#endif
