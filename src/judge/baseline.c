#include "judge/baseline.h"

#include <math.h>

enum {
    MOST_REFINEMENTS = 8,
    ENOUGH_FOR_ONE_SIDE = 40,
};

/* For normal samples, in standard deviations: the median distance, and the densest third's width.
 */
static const double MEDIAN_DISTANCE = 0.6745;
static const double DENSEST_THIRD = 0.86;
static const double KEPT_DEVIATIONS = 3;
static const double CLEAR_GAP = 0.8;

/* Few samples often look steadier than they are. */
static double allow_for_few(double noise, size_t count)
{
    return noise * (1 + 3 / (double)count);
}

static double densest_third(const struct samples *sorted)
{
    size_t span = sorted->count / 3;
    double narrowest = INFINITY;

    for (size_t i = 0; i + span < sorted->count; i++)
        narrowest = fmin(narrowest, sorted->items[i + span] - sorted->items[i]);
    return sorted->count > 3 ? narrowest : 0;
}

/* Walks outwards from the median, which finds the median distance without sorting again. */
static double median_distance(const struct samples *sorted, double median)
{
    size_t above = sorted->count / 2;
    size_t below = above;
    double distance = 0;

    for (size_t taken = 0; taken <= sorted->count / 2; taken++) {
        double down = below > 0 ? median - sorted->items[below - 1] : INFINITY;
        double up = above < sorted->count ? sorted->items[above] - median : INFINITY;
        distance = fmin(down, up);
        if (down < up)
            below--;
        else
            above++;
    }
    return distance;
}

double baseline_start(struct samples *scores)
{
    samples_sort(scores);
    return scores->count > 0 ? scores->items[scores->count * 3 / 4] : -INFINITY;
}

/*
 * Faults only ever make a figure worse, so the search starts among the better samples and widens
 * until it holds all that belong with them. A plain median would sink with the faulty ones.
 */
struct baseline baseline_find(struct samples *scores, double tolerance, double start_at_least)
{
    double start = fmax(baseline_start(scores), start_at_least);
    struct baseline baseline = {
        .centre = start,
        .noise = densest_third(scores) / DENSEST_THIRD,
        .first_kept = NO_INDEX,
    };
    double reach = baseline.noise;
    for (int refinement = 0; refinement < MOST_REFINEMENTS; refinement++) {
        double lowest = baseline.centre - fmax(tolerance, KEPT_DEVIATIONS * reach);
        size_t first = 0;
        while (first + 1 < scores->count && scores->items[first] < lowest)
            first++;
        /* A few samples are set aside only across a clear gap: the best may be close by chance. */
        while (scores->count < ENOUGH_FOR_ONE_SIDE && first > 0 &&
               scores->items[first] - scores->items[first - 1] <
                   fmax(CLEAR_GAP * tolerance, 2 * reach))
            first--;
        if (first == baseline.first_kept)
            break;

        struct samples kept = {.items = scores->items + first, .count = scores->count - first};
        baseline.first_kept = first;
        baseline.centre = samples_quantile(&kept, 0.5);
        baseline.noise =
            allow_for_few(median_distance(&kept, baseline.centre) / MEDIAN_DISTANCE, kept.count);

        /* With enough samples, the better half alone says how far the sound ones spread. */
        double better_half = (samples_quantile(&kept, 0.75) - baseline.centre) / MEDIAN_DISTANCE;
        reach =
            kept.count >= ENOUGH_FOR_ONE_SIDE ? fmin(better_half, baseline.noise) : baseline.noise;
    }
    return baseline;
}
