#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "pinfold.h"

static const char schema[] =
    "{\"type\": \"object\", \"required\": [\"path\"], \"properties\": {"
    "\"path\": {\"type\": \"string\", \"description\": \"The file, relative to the workspace\"}}}";

static pinfold_result count_lines(const char *arguments) {
    const char *path = pinfold_json_string(arguments, "path");
    FILE *file = fopen(path, "r");
    if (!file) return pinfold_fail("cannot read %s: %s", path, strerror(errno));

    char *line = NULL;
    size_t capacity = 0, count = 0;
    while (getline(&line, &capacity, file) > 0) count++;
    return pinfold_ok("%zu lines", count);
}

void pinfold_activate(void) {
    pinfold_tool("my_tool", "Count the lines in a file", schema, count_lines);
}
