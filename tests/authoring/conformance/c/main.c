#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pinfold.h"

static bool has(const char *object, const char *name, const char *value) {
    const char *found = pinfold_json_string(object, name);
    return found && strcmp(found, value) == 0;
}

__attribute__((noinline)) static void crash_here(const char *text) {
    fprintf(stderr, "about to crash\n%s\n", text);
    abort();
}

static pinfold_result probe(const char *arguments) {
    const char *text = pinfold_json_string(arguments, "text");
    if (has(arguments, "action", "read")) {
        char content[100] = "";
        FILE *file = fopen(text, "r");
        return file && fgets(content, sizeof content, file) ? pinfold_ok("%s", content) : pinfold_fail("%s", strerror(errno));
    }
    if (has(arguments, "action", "write")) {
        FILE *file = fopen(text, "w");
        return file && fputs("written", file) >= 0 && fclose(file) == 0 ? pinfold_ok("done") : pinfold_fail("%s", strerror(errno));
    }
    if (has(arguments, "action", "post")) {
        const char *headers[] = {"x-probe", "yes", NULL}, *body = memset(calloc(10001, 1), 'x', 10000);
        pinfold_http_response response = pinfold_fetch((pinfold_http_request){"POST", text, headers, body});
        return response.error ? pinfold_fail("%s", response.error) : pinfold_ok("%d %s", response.status, response.body);
    }
    if (has(arguments, "action", "env")) return pinfold_ok("%s", getenv(text) ? getenv(text) : "unset");
    if (has(arguments, "action", "count")) {
        const char *count = pinfold_format("%d", atoi(pinfold_state_get("user", "count").text) + 1);
        pinfold_result stored = pinfold_state_set("user", "count", count);
        return stored.ok ? pinfold_ok("%s", count) : stored;
    }
    if (has(arguments, "action", "fail")) return pinfold_fail("%s", text);
    if (has(arguments, "action", "crash")) crash_here(text);
    return pinfold_ok("%s", pinfold_json_string(pinfold_format("{\"a\": [\"}\"], \"b\": %s}", pinfold_json_quote(text)), "b"));
}

static pinfold_result greet(const char *name) {
    return pinfold_ok("hello %s", name);
}

static pinfold_result renew(const char *arguments) {
    return has(arguments, "text", "old") ? pinfold_ok("{\"action\": \"echo\", \"text\": \"new\"}") : PINFOLD_DONE;
}

static pinfold_result forbid(const char *tool, const char *arguments) {
    return has(arguments, "text", "forbidden") ? pinfold_fail("the gate says no") : PINFOLD_DONE;
}

static pinfold_result mark(const char *payload) {
    pinfold_state_set("user", "count", "100");
    return PINFOLD_DONE;
}

void pinfold_activate(void) {
    pinfold_tool("probe", "Try one thing",
                 "{\"type\": \"object\", \"required\": [\"action\", \"text\"],"
                 " \"properties\": {\"action\": {\"type\": \"string\"}, \"text\": {\"type\": \"string\"}}}",
                 probe);
    pinfold_command("greet", "Say hello", greet);
    pinfold_rewrite("probe", renew);
    pinfold_gate(forbid);
    pinfold_on("agent_end", mark);
}
