// Shared by the SDK's own files.
#ifndef PINFOLD_INTERNAL_H
#define PINFOLD_INTERNAL_H

#include <stdlib.h>
#include <string.h>

#include "pinfold.h"
#include "wit.h"

// A string that the host only reads.
static inline wit_string_t lend(const char *text) {
    return (wit_string_t){(uint8_t *)text, strlen(text)};
}

static inline char *to_c_string(const wit_string_t *text) {
    return strndup((const char *)text->ptr, text->len);
}

#endif
