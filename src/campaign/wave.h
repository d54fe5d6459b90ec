#ifndef MUSTER_CAMPAIGN_WAVE_H
#define MUSTER_CAMPAIGN_WAVE_H

#include "campaign/campaign.h"

/* Runs the stage's trials from `first` on, all at once, and records each as it ends. */
int wave_run(const struct campaign *campaign, struct stage *stage, size_t first,
             struct progress *progress, struct error *error);

#endif
