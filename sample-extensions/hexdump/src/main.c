// Shows the bytes of a binary file, which the model cannot otherwise read.
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "pinfold.h"

enum { ROW = 16, USUAL_LENGTH = 256 };

static const char schema[] =
    "{\"type\": \"object\", \"required\": [\"path\"], \"properties\": {"
    "\"path\": {\"type\": \"string\"},"
    "\"offset\": {\"type\": \"integer\", \"minimum\": 0, \"maximum\": 9007199254740991},"
    "\"length\": {\"type\": \"integer\", \"minimum\": 1, \"maximum\": 8192, \"default\": 256}}}";

static void print_row(FILE *out, long long offset, const unsigned char *bytes, size_t count) {
    fprintf(out, "%08llx ", offset);
    for (size_t index = 0; index < count; index++) fprintf(out, " %02x", bytes[index]);
    fprintf(out, "%*s", (int)(ROW - count) * 3 + 2, "");
    for (size_t index = 0; index < count; index++) fputc(isprint(bytes[index]) ? bytes[index] : '.', out);
    fputc('\n', out);
}

static pinfold_result hexdump(const char *arguments) {
    const char *path = pinfold_json_string(arguments, "path");
    long long offset = (long long)pinfold_json_number(arguments, "offset", 0);
    size_t left = (size_t)pinfold_json_number(arguments, "length", USUAL_LENGTH);
    FILE *file = fopen(path, "rb");
    if (!file || fseeko(file, offset, SEEK_SET) != 0) return pinfold_fail("cannot read %s: %s", path, strerror(errno));

    char *text;
    size_t length, count;
    FILE *out = open_memstream(&text, &length);
    for (unsigned char bytes[ROW]; (count = fread(bytes, 1, left < ROW ? left : ROW, file)) > 0; left -= count) {
        print_row(out, offset, bytes, count);
        offset += count;
    }
    if (ferror(file)) return pinfold_fail("cannot read %s: %s", path, strerror(errno));
    fclose(out);
    return length > 0 ? pinfold_ok("%s", text) : pinfold_fail("%s ends before that offset", path);
}

void pinfold_activate(void) {
    pinfold_tool("hexdump", "Show part of a binary file as hexadecimal and ASCII", schema, hexdump);
}
