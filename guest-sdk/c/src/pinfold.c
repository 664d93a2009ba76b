// Registration, the component's exports, and requests of the host.
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "internal.h"

typedef enum { TOOL, COMMAND, REWRITE, EVENT } kind;

typedef struct entry {
    kind kind;
    char *name;
    pinfold_handler handler;
    struct entry *next;
} entry;

static entry *entries;
static pinfold_call_handler gate;

static void remember(kind kind, const char *name, pinfold_handler handler) {
    entry *added = malloc(sizeof *added);
    *added = (entry){kind, strdup(name), handler, entries};
    entries = added;
}

#define FORMAT_INTO(text) \
    va_list arguments; \
    va_start(arguments, format); \
    if (vasprintf(&text, format, arguments) < 0) abort(); \
    va_end(arguments)

char *pinfold_format(const char *format, ...) {
    char *text;
    FORMAT_INTO(text);
    return text;
}

pinfold_result pinfold_ok(const char *format, ...) {
    char *text;
    FORMAT_INTO(text);
    return (pinfold_result){true, text};
}

pinfold_result pinfold_fail(const char *format, ...) {
    char *text;
    FORMAT_INTO(text);
    return (pinfold_result){false, text};
}

void pinfold_tool(const char *name, const char *description, const char *schema, pinfold_handler run) {
    remember(TOOL, name, run);
    pinfold_extension_registry_register_tool(&(pinfold_extension_registry_tool_definition_t){
        .name = lend(name), .description = lend(description), .parameters = lend(schema)});
}

void pinfold_command(const char *name, const char *description, pinfold_handler run) {
    remember(COMMAND, name, run);
    pinfold_extension_registry_register_command(&(pinfold_extension_registry_command_definition_t){
        .name = lend(name), .description = lend(description)});
}

static void register_hook(const char *name, wit_list_string_t tools) {
    wit_string_t hook = lend(name);
    pinfold_extension_registry_register_hook(&hook, &tools);
}

void pinfold_gate(pinfold_call_handler judge) {
    gate = judge;
    register_hook("tool_call", (wit_list_string_t){0});
}

void pinfold_rewrite(const char *tool, pinfold_handler rewrite) {
    remember(REWRITE, tool, rewrite);
}

void pinfold_on(const char *event, pinfold_handler handle) {
    remember(EVENT, event, handle);
    register_hook(event, (wit_list_string_t){0});
}

bool exports_wit_activate(wit_string_t *error) {
    (void)error;
    pinfold_activate();
    // The host knows one rewrite hook, so it is told all the tools at once.
    wit_list_string_t rewritten = {0};
    for (entry *found = entries; found; found = found->next) {
        if (found->kind != REWRITE) continue;
        rewritten.ptr = realloc(rewritten.ptr, ++rewritten.len * sizeof *rewritten.ptr);
        rewritten.ptr[rewritten.len - 1] = lend(found->name);
    }
    if (rewritten.len > 0) register_hook("tool_call_rewrite", rewritten);
    return true;
}

// C starts in `/`, whatever the host says.
static void enter_workspace(void) {
    wit_string_t workspace;
    pinfold_extension_host_workspace_folder(&workspace);
    if (chdir(to_c_string(&workspace)) != 0) perror("cannot enter the workspace");
}

static pinfold_result run(kind kind, const wit_string_t *name, const wit_string_t *input) {
    enter_workspace();
    const char *wanted = to_c_string(name);
    for (entry *found = entries; found; found = found->next) {
        if (found->kind != kind || strcmp(found->name, wanted) != 0) continue;
        pinfold_result result = found->handler(to_c_string(input));
        fflush(stdout);
        return result;
    }
    return pinfold_fail("nothing is registered as %s", wanted);
}

// The bindings free what an export gives, so the author's text is copied.
static bool give(pinfold_result result, wit_option_string_t *answer, wit_string_t *error) {
    answer->is_some = result.text != NULL;
    wit_string_dup(result.ok ? &answer->val : error, result.text ? result.text : "");
    return result.ok;
}

bool exports_pinfold_extension_tool_run_tool(exports_pinfold_extension_tool_tool_call_t *call,
                                             exports_pinfold_extension_tool_tool_output_t *output,
                                             wit_string_t *error) {
    wit_option_string_t text;
    if (!give(run(TOOL, &call->name, &call->arguments), &text, error)) return false;
    pinfold_extension_types_content_t *content = malloc(sizeof *content);
    *content = (pinfold_extension_types_content_t){PINFOLD_EXTENSION_TYPES_CONTENT_TEXT, {.text = text.val}};
    *output = (exports_pinfold_extension_tool_tool_output_t){.content = {content, 1}};
    return true;
}

bool exports_pinfold_extension_command_run_command(wit_string_t *name, wit_string_t *arguments,
                                                   wit_option_string_t *answer, wit_string_t *error) {
    return give(run(COMMAND, name, arguments), answer, error);
}

bool exports_pinfold_extension_rewrite_hook_rewrite_call(exports_pinfold_extension_rewrite_hook_tool_call_t *call,
                                                         exports_pinfold_extension_rewrite_hook_option_json_t *answer,
                                                         wit_string_t *error) {
    wit_option_string_t json;
    if (!give(run(REWRITE, &call->name, &call->arguments), &json, error)) return false;
    *answer = (exports_pinfold_extension_rewrite_hook_option_json_t){json.is_some, json.val};
    return true;
}

bool exports_pinfold_extension_event_hook_handle_event(wit_string_t *name, wit_string_t *payload,
                                                       exports_pinfold_extension_event_hook_option_json_t *answer,
                                                       wit_string_t *error) {
    wit_option_string_t json;
    if (!give(run(EVENT, name, payload), &json, error)) return false;
    *answer = (exports_pinfold_extension_event_hook_option_json_t){json.is_some, json.val};
    return true;
}

bool exports_pinfold_extension_gate_hook_gate_call(exports_pinfold_extension_gate_hook_tool_call_t *call,
                                                   exports_pinfold_extension_gate_hook_verdict_t *verdict,
                                                   wit_string_t *error) {
    (void)error;
    enter_workspace();
    pinfold_result result = gate(to_c_string(&call->name), to_c_string(&call->arguments));
    verdict->tag = result.ok ? PINFOLD_EXTENSION_TYPES_VERDICT_ALLOW : PINFOLD_EXTENSION_TYPES_VERDICT_BLOCK;
    if (!result.ok) wit_string_dup(&verdict->val.block, result.text ? result.text : "");
    return true;
}

pinfold_result pinfold_request(const char *method, const char *parameters) {
    wit_string_t name = lend(method), json = lend(parameters), answer;
    pinfold_extension_host_error_t error;
    if (pinfold_extension_host_request(&name, &json, &answer, &error)) return (pinfold_result){true, to_c_string(&answer)};
    switch (error.tag) {
    case PINFOLD_EXTENSION_TYPES_ERROR_CANCELLED: return pinfold_fail("cancelled");
    case PINFOLD_EXTENSION_TYPES_ERROR_DENIED: return (pinfold_result){false, to_c_string(&error.val.denied.message)};
    // Every other case holds one string, at the same place in the union.
    default: return (pinfold_result){false, to_c_string(&error.val.failed)};
    }
}

static pinfold_result state_request(const char *method, const char *scope, const char *key, const char *json) {
    const char *parameters = pinfold_format("{\"scope\":%s,\"key\":%s,\"value\":%s}", pinfold_json_quote(scope), pinfold_json_quote(key), json);
    return pinfold_request(method, parameters);
}

pinfold_result pinfold_state_get(const char *scope, const char *key) {
    return state_request("state.get", scope, key, "null");
}

pinfold_result pinfold_state_set(const char *scope, const char *key, const char *json) {
    return state_request("state.set", scope, key, json);
}
