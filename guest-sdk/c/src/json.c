// Just enough JSON to pick fields out of what the host sends, which is always well formed.
#include <stdio.h>

#include "internal.h"

static const char *skip_space(const char *at) {
    return at + strspn(at, " \t\r\n");
}

static const char *skip_string(const char *at) {
    for (at++; *at && *at != '"'; at++) {
        if (*at == '\\' && at[1]) at++;
    }
    return *at ? at + 1 : at;
}

static const char *skip_value(const char *at) {
    int depth = 0;
    while (*at && (depth > 0 || !strchr(",}] \t\r\n", *at))) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? skip_string(at) : at + 1;
    }
    return at;
}

// Reads the digits of a \u escape, and of its second half if it has one.
static unsigned read_code_point(const char **at) {
    unsigned high = 0xfffd, low;
    int length = 0;
    sscanf(*at, "%4x%n", &high, &length);
    *at += length;
    if (high >> 10 != 0x36 || sscanf(*at, "\\u%4x%n", &low, &length) != 1) return high;
    *at += length;
    return 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff);
}

static char *unquote(const char *at) {
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    const char *end = skip_string(at++) - 1;
    char *text = calloc(end - at + 4, 1), *out = text;
    while (at < end) {
        if (*at != '\\') {
            *out++ = *at++;
            continue;
        }
        const char escaped = at[1], *letter = strchr(letters, escaped);
        at += 2;
        if (escaped != 'u') {
            *out++ = letter ? meanings[letter - letters] : escaped;
            continue;
        }
        unsigned point = read_code_point(&at);
        int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        *out++ = (char)(more ? 0xff80 >> more | point >> 6 * more : point);
        while (more--) *out++ = (char)(0x80 | (point >> 6 * more & 0x3f));
    }
    return text;
}

char *pinfold_json_field(const char *object, const char *name) {
    const char *at = skip_space(object);
    while ((*at == '{' || *at == ',') && *(at = skip_space(at + 1)) == '"') {
        char *key = unquote(at);
        bool is_wanted = strcmp(key, name) == 0;
        free(key);
        const char *colon = skip_space(skip_string(at));
        if (*colon != ':') break;
        const char *value = skip_space(colon + 1), *end = skip_value(value);
        if (is_wanted) return strndup(value, end - value);
        at = skip_space(end);
    }
    return NULL;
}

char *pinfold_json_string(const char *object, const char *name) {
    const char *json = pinfold_json_field(object, name);
    return json && *json == '"' ? unquote(json) : NULL;
}

double pinfold_json_number(const char *object, const char *name, double otherwise) {
    const char *json = pinfold_json_field(object, name);
    char *end;
    double number = json ? strtod(json, &end) : 0;
    return json && end != json ? number : otherwise;
}

char *pinfold_json_quote(const char *text) {
    char *json = malloc(strlen(text) * 6 + 3), *out = json;
    *out++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\') {
            out += sprintf(out, "\\u%04x", *at);
        } else {
            *out++ = (char)*at;
        }
    }
    strcpy(out, "\"");
    return json;
}
