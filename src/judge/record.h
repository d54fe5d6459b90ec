/* What speaks against a part, counted in ways that a person can check. */
#ifndef MUSTER_JUDGE_RECORD_H
#define MUSTER_JUDGE_RECORD_H

#include "judge/hearing.h"

struct record {
    struct indexes against; /* bad observations that nothing else explains */
    size_t trials;          /* that count for or against it */
    size_t rounds;          /* distinct, among those against it */
    size_t retests;
    size_t bad_rounds; /* in which a small group of it went badly, whatever explains that */
    size_t partners;   /* distinct nodes beside it in those, each of which has passed elsewhere */
    enum symptom symptom; /* the commonest */
    bool self_evident;
    double spread;     /* of a leaf: the share of its nodes that were in those */
    size_t like_nodes; /* the most that a slow figure was compared among */
    double median_gap; /* in tolerances, over the figures of all its trials that were compared */
};

/* Large groups count only for the parts that show in them: too much else is in there. */
struct record record_of(const struct hearing *hearing, struct pool *pool, const struct part *part);
enum symptom record_commonest(const struct hearing *hearing, const struct indexes *observations);

#endif
