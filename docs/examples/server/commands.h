/* What the server answers. */
#ifndef EXAMPLE_COMMANDS_H
#define EXAMPLE_COMMANDS_H

#include "buffer.h"
#include "parser.h"

/* Each appends a reply to `output`, and returns false when memory runs out. */
bool runCommand(const request *command, buffer *output);
bool replyProtocolError(const char *problem, buffer *output);

#endif
