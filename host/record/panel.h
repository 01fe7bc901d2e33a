/* Lines that stay on the terminal below a board's text, which scrolls on above them. */
#ifndef HOST_PANEL_H
#define HOST_PANEL_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

/* A line that has no end yet waits so long for one. */
#define PANEL_PATIENCE_MS 250

struct panel {
    FILE *console;   /* for the text. The lines go to standard error. */
    bool is_wanted;  /* else the text only passes through */
    GString *text;   /* not yet written */
    gint64 since_us; /* when the last line of that began */
    bool mid_line;   /* after what was written */
    char *lines;     /* as they are on the screen, or NULL */
};

struct panel panel_open(FILE *console);

void panel_add_text(struct panel *panel, const void *bytes, size_t size);

/* Writes the text that is ready, and puts `lines` under it. Each of them begins with a newline. */
void panel_update(struct panel *panel, const char *lines);

/* Writes the rest of the text, takes the lines away, and leaves the cursor at a line's start. */
void panel_close(struct panel *panel);

#endif
