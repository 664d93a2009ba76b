// Write Pinfold extensions in C.
//
// Define `pinfold_activate`, and register there. Every call gets a fresh instance, so nothing
// needs to be freed and no global lasts. Standard I/O and `getenv` work within the package's
// grants, and a relative path starts at the workspace. Strings are UTF-8 and end in NUL.
// The generated "wit.h" has the rest of the interface.
#ifndef PINFOLD_H
#define PINFOLD_H

#include <stdbool.h>
#include <stddef.h>

#define PINFOLD_PRINTF __attribute__((format(printf, 1, 2)))

// A success and its text, which may be NULL, or a failure and its reason.
typedef struct {
    bool ok;
    const char *text;
} pinfold_result;

pinfold_result pinfold_ok(const char *format, ...) PINFOLD_PRINTF;
pinfold_result pinfold_fail(const char *format, ...) PINFOLD_PRINTF;
char *pinfold_format(const char *format, ...) PINFOLD_PRINTF;

// A success with nothing to say.
#define PINFOLD_DONE ((pinfold_result){true, NULL})

// Yours to define.
void pinfold_activate(void);

typedef pinfold_result (*pinfold_handler)(const char *input);
typedef pinfold_result (*pinfold_call_handler)(const char *tool, const char *arguments);

// Offers the model a tool. `run` gets a JSON object that fits `schema`.
void pinfold_tool(const char *name, const char *description, const char *schema, pinfold_handler run);

// Offers the user `/name arguments`. The text that `run` gives is shown to the user.
void pinfold_command(const char *name, const char *description, pinfold_handler run);

// Judges every tool call: a failure blocks it, with its reason. Needs `conversation`.
void pinfold_gate(pinfold_call_handler judge);

// Gives new arguments for calls to one tool, or PINFOLD_DONE. Needs `tool:<name>`.
void pinfold_rewrite(const char *tool, pinfold_handler rewrite);

// Handles another of Pi's events. The payload and the optional answer are JSON.
void pinfold_on(const char *event, pinfold_handler handle);

// Makes a request of the host by name. The parameters and the result are JSON.
pinfold_result pinfold_request(const char *method, const char *parameters);

// JSON that outlasts the instance. `scope` is "session", "workspace" or "user". A key that holds
// nothing gives "null".
pinfold_result pinfold_state_get(const char *scope, const char *key);
pinfold_result pinfold_state_set(const char *scope, const char *key, const char *json);

typedef struct {
    const char *method;         // NULL for GET
    const char *url;
    const char *const *headers; // name, value, name, value, ..., NULL; or NULL
    const char *body;           // or NULL
} pinfold_http_request;

typedef struct {
    const char *error; // NULL if a response came, whatever its status
    int status;
    char *body;
    size_t length;
} pinfold_http_response;

// Sends a request, following no redirect. Needs `net:<host>`.
pinfold_http_response pinfold_fetch(pinfold_http_request request);

// The JSON text of a field of an object, or NULL if it has none.
char *pinfold_json_field(const char *object, const char *name);

// The value of a string field of an object, or NULL if it has none.
char *pinfold_json_string(const char *object, const char *name);

// The value of a number field of an object, or `otherwise`.
double pinfold_json_number(const char *object, const char *name, double otherwise);

// `text` as a JSON string, with its quotes.
char *pinfold_json_quote(const char *text);

#endif
