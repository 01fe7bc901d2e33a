#include "writer.h"

const struct writer *const convert_formats[] = {&trace_writer, &folded_writer, NULL};
