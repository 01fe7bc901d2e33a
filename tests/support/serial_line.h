/* A pseudo-terminal that stands for a board's serial line. */
#ifndef SERIAL_LINE_H
#define SERIAL_LINE_H

/* Gives the device's name. All of `file`, which may be a FIFO, arrives on it. Once that has been
 * read, the cable is pulled. */
const char *serial_line(const char *file);

#endif
