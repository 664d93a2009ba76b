// HTTP over standard wasi:http.
#include "internal.h"

enum { MOST_WRITTEN = 4096, MOST_READ = 65536 };

static pinfold_http_response failure(const pinfold_http_request *request, const char *cause) {
    return (pinfold_http_response){.error = pinfold_format("the request to %s failed: %s", request->url, cause)};
}

static const char *describe(const wasi_http_types_error_code_t *code) {
    if (code->tag == WASI_HTTP_TYPES_ERROR_CODE_HTTP_REQUEST_DENIED) return "denied";
    if (code->tag == WASI_HTTP_TYPES_ERROR_CODE_CONNECTION_REFUSED) return "connection refused";
    if (code->tag == WASI_HTTP_TYPES_ERROR_CODE_INTERNAL_ERROR && code->val.internal_error.is_some) {
        return to_c_string(&code->val.internal_error.val);
    }
    return pinfold_format("wasi:http error %d", code->tag);
}

static void add_header(wasi_http_types_list_tuple2_field_key_field_value_t *list, const char *name, const char *value) {
    list->ptr = realloc(list->ptr, ++list->len * sizeof *list->ptr);
    list->ptr[list->len - 1] = (wasi_http_types_tuple2_field_key_field_value_t){lend(name), {(uint8_t *)value, strlen(value)}};
}

static bool build(const pinfold_http_request *request, wasi_http_types_own_outgoing_request_t *built) {
    bool is_secure = strncmp(request->url, "https://", 8) == 0;
    if (!is_secure && strncmp(request->url, "http://", 7) != 0) return false;
    const char *host = request->url + 7 + is_secure, *rest = host + strcspn(host, "/?#");

    wasi_http_types_list_tuple2_field_key_field_value_t list = {0};
    for (const char *const *header = request->headers; header && *header; header += 2) add_header(&list, header[0], header[1]);
    if (request->body) add_header(&list, "content-length", pinfold_format("%zu", strlen(request->body)));
    wasi_http_types_own_fields_t headers;
    if (!wasi_http_types_static_fields_from_list(&list, &headers, &(wasi_http_types_header_error_t){0})) return false;

    *built = wasi_http_types_constructor_outgoing_request(headers);
    wasi_http_types_borrow_outgoing_request_t self = wasi_http_types_borrow_outgoing_request(*built);
    wasi_http_types_method_t method = {WASI_HTTP_TYPES_METHOD_OTHER, {lend(request->method ? request->method : "GET")}};
    wasi_http_types_scheme_t scheme = {.tag = is_secure ? WASI_HTTP_TYPES_SCHEME_HTTPS : WASI_HTTP_TYPES_SCHEME_HTTP};
    wit_string_t authority = {(uint8_t *)host, rest - host};
    wit_string_t path = lend(pinfold_format("%s%.*s", *rest == '/' ? "" : "/", (int)strcspn(rest, "#"), rest));
    return wasi_http_types_method_outgoing_request_set_method(self, &method) &&
           wasi_http_types_method_outgoing_request_set_scheme(self, &scheme) &&
           wasi_http_types_method_outgoing_request_set_authority(self, &authority) &&
           wasi_http_types_method_outgoing_request_set_path_with_query(self, &path);
}

// If the body cannot be sent, the response or its absence says why.
static void send_body(wasi_http_types_own_outgoing_body_t body, const char *content) {
    wasi_http_types_own_output_stream_t stream;
    if (!wasi_http_types_method_outgoing_body_write(wasi_http_types_borrow_outgoing_body(body), &stream)) return;
    for (size_t left = strlen(content); left > 0;) {
        wit_list_u8_t piece = {(uint8_t *)content, left < MOST_WRITTEN ? left : MOST_WRITTEN};
        wasi_io_0_2_0_streams_stream_error_t error;
        if (!wasi_io_0_2_0_streams_method_output_stream_blocking_write_and_flush(wasi_io_0_2_0_streams_borrow_output_stream(stream), &piece, &error)) break;
        content += piece.len;
        left -= piece.len;
    }
    wasi_io_0_2_0_streams_output_stream_drop_own(stream);
    wasi_http_types_static_outgoing_body_finish(body, NULL, &(wasi_http_types_error_code_t){0});
}

static pinfold_http_response receive(const pinfold_http_request *request, wasi_http_types_borrow_incoming_response_t incoming) {
    pinfold_http_response response = {.status = wasi_http_types_method_incoming_response_status(incoming), .body = calloc(1, 1)};
    wasi_http_types_own_incoming_body_t body;
    wasi_http_types_own_input_stream_t stream;
    if (!wasi_http_types_method_incoming_response_consume(incoming, &body) ||
        !wasi_http_types_method_incoming_body_stream(wasi_http_types_borrow_incoming_body(body), &stream)) {
        return failure(request, "it has no body");
    }
    wit_list_u8_t piece;
    wasi_io_0_2_0_streams_stream_error_t end;
    while (wasi_io_0_2_0_streams_method_input_stream_blocking_read(wasi_io_0_2_0_streams_borrow_input_stream(stream), MOST_READ, &piece, &end)) {
        response.body = realloc(response.body, response.length + piece.len + 1);
        memcpy(response.body + response.length, piece.ptr, piece.len);
        response.body[response.length += piece.len] = '\0';
        wit_list_u8_free(&piece);
    }
    wasi_io_0_2_0_streams_input_stream_drop_own(stream);
    wasi_http_types_incoming_body_drop_own(body);
    return end.tag == WASI_IO_0_2_0_STREAMS_STREAM_ERROR_CLOSED ? response : failure(request, "its body broke off");
}

pinfold_http_response pinfold_fetch(pinfold_http_request request) {
    wasi_http_types_own_outgoing_request_t outgoing;
    wasi_http_types_own_outgoing_body_t body;
    if (!build(&request, &outgoing) ||
        !wasi_http_types_method_outgoing_request_body(wasi_http_types_borrow_outgoing_request(outgoing), &body)) {
        return failure(&request, "its URL, method or a header is not valid");
    }
    wasi_http_types_own_future_incoming_response_t future;
    wasi_http_types_error_code_t code;
    if (!wasi_http_outgoing_handler_handle(outgoing, NULL, &future, &code)) return failure(&request, describe(&code));
    send_body(body, request.body ? request.body : "");

    wasi_http_types_borrow_future_incoming_response_t pending = wasi_http_types_borrow_future_incoming_response(future);
    wasi_http_types_own_pollable_t ready = wasi_http_types_method_future_incoming_response_subscribe(pending);
    wasi_io_0_2_0_poll_method_pollable_block(wasi_io_0_2_0_poll_borrow_pollable(ready));
    wasi_io_0_2_0_poll_pollable_drop_own(ready);
    wasi_http_types_result_result_own_incoming_response_error_code_void_t outcome;
    bool has_answer = wasi_http_types_method_future_incoming_response_get(pending, &outcome) && !outcome.is_err;
    wasi_http_types_future_incoming_response_drop_own(future);
    if (!has_answer) return failure(&request, "no response came");
    if (outcome.val.ok.is_err) return failure(&request, describe(&outcome.val.ok.val.err));

    pinfold_http_response response = receive(&request, wasi_http_types_borrow_incoming_response(outcome.val.ok.val.ok));
    wasi_http_types_incoming_response_drop_own(outcome.val.ok.val.ok);
    return response;
}
