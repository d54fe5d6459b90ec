/* Progress on standard error: one live line on a terminal, and a line for each round elsewhere. */
#ifndef MUSTER_CLI_PROGRESS_H
#define MUSTER_CLI_PROGRESS_H

#include "campaign/campaign.h"

struct display {
    bool quiet;
    bool live;
    bool line_is_open;
    double drawn_at;
};

/* Their context is a display. */
extern const struct campaign_events DISPLAY_EVENTS;
void display_announce(void *display, const char *activity);

void display_start(struct display *display, bool quiet);
void display_finish(struct display *display);

#endif
