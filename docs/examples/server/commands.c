#include "commands.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool appendText(buffer *output, const char *text) {
    return bufferAppend(output, text, strlen(text));
}

static bool replyString(word string, buffer *output) {
    char header[32];
    snprintf(header, sizeof header, "$%zu\r\n", string.length);
    return appendText(output, header) && bufferAppend(output, string.bytes, string.length) &&
           appendText(output, "\r\n");
}

static bool isNamed(const request *command, const char *name) {
    word first = command->words[0];
    return first.length == strlen(name) && strncasecmp(first.bytes, name, first.length) == 0;
}

bool runCommand(const request *command, buffer *output) {
    bool isPing = isNamed(command, "PING");
    if (!isPing && !isNamed(command, "ECHO"))
        return appendText(output, "-ERR unknown command: this server knows PING and ECHO\r\n");
    if (command->wordCount == 2) return replyString(command->words[1], output);
    if (command->wordCount == 1 && isPing) return appendText(output, "+PONG\r\n");
    return appendText(output, "-ERR wrong number of arguments\r\n");
}

bool replyProtocolError(const char *problem, buffer *output) {
    return appendText(output, "-ERR Protocol error: ") && appendText(output, problem) &&
           appendText(output, "\r\n");
}
