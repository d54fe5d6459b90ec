/* The evidence for a finding, in words. All text goes into `pool`. */
#ifndef MUSTER_JUDGE_WORDING_H
#define MUSTER_JUDGE_WORDING_H

#include "judge/record.h"

/* "nodes", "pairs" or "groups". */
const char *wording_groups(const struct hearing *hearing);
const char *wording_part_name(const struct hearing *hearing, struct pool *pool,
                              const struct part *part);
/* What went wrong in a typical one of the observations: its figure, or the commonest error. */
const char *wording_trouble(const struct hearing *hearing, struct pool *pool,
                            const struct indexes *observations);
const char *wording_reason(const struct hearing *hearing, struct pool *pool,
                           const struct part *part, const struct record *record);
/* Fills in the finding's trials, witnesses and evidence. */
void wording_cite(const struct hearing *hearing, struct pool *pool,
                  const struct indexes *observations, struct finding *finding);

#endif
