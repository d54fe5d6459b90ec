#include "judge/planner.h"

void planner_add_trial(struct planner *planner, struct indexes group, enum purpose purpose)
{
    struct indexes leaves = {0};

    for (size_t i = 0; i < group.count; i++) {
        if (planner->hearing->seats[group.items[i]].doubted)
            purpose = PURPOSE_RETEST;
    }
    LIST_ADD(planner->pool, &planner->round, trial_planned(purpose, group));

    seats_leaves_of(planner->hearing, &planner->round.items[planner->round.count - 1], &leaves);
    for (size_t i = 0; leaves.count > 1 && i < leaves.count; i++)
        planner->load[leaves.items[i]]++;
}

void planner_fill_from(struct planner *planner, size_t leaf, struct indexes *group, size_t size)
{
    while (group->count < size && roster_size(planner->roster, leaf) > 0) {
        size_t node = group->count == 0
                          ? roster_take_neediest(planner->roster, leaf, NO_INDEX)
                          : roster_take_partner(planner->roster, leaf, group->items[0]);
        indexes_add(planner->pool, group, node);
    }
}

size_t planner_count_wanting(const struct planner *planner, size_t leaf)
{
    return roster_count(planner->roster, leaf, NEED_RETEST) +
           roster_count(planner->roster, leaf, NEED_SCREENING);
}
