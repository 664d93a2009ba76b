// Package wasihttp has net/http make its requests through the host, since a guest has no sockets.
// Importing it is enough:
//
//	import _ "pinfold/wasihttp"
package wasihttp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	handler "pinfold/internal/wit/wasi_http_outgoing_handler"
	types "pinfold/internal/wit/wasi_http_types"
	streams "pinfold/internal/wit/wasi_io_0_2_0_streams"

	wit "go.bytecodealliance.org/pkg/wit/types"
)

// WASI takes no more in one blocking write.
const largestWrite = 4096

// Transport is what http.DefaultTransport becomes. It reads a response whole.
type Transport struct{}

func init() {
	http.DefaultTransport = Transport{}
}

func (Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var content []byte
	if request.Body != nil {
		defer request.Body.Close()
		var err error
		if content, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	outgoing, err := lower(request, len(content))
	if err != nil {
		return nil, err
	}
	body := outgoing.Body().Ok()
	sent := handler.Handle(outgoing, wit.None[*types.RequestOptions]())
	if sent.IsErr() {
		return nil, explain(sent.Err())
	}
	write(body, content)
	ready := sent.Ok().Subscribe()
	ready.Block()
	ready.Drop()
	answer := sent.Ok().Get().Some().Ok()
	if answer.IsErr() {
		return nil, explain(answer.Err())
	}
	return lift(answer.Ok(), request)
}

func lower(request *http.Request, length int) (*types.OutgoingRequest, error) {
	header := request.Header.Clone()
	if length > 0 {
		header.Set("Content-Length", fmt.Sprint(length))
	}
	var entries []wit.Tuple2[string, []byte]
	for name, values := range header {
		for _, value := range values {
			entries = append(entries, wit.Tuple2[string, []byte]{F0: name, F1: []byte(value)})
		}
	}
	fields := types.FieldsFromList(entries)
	if fields.IsErr() {
		return nil, errors.New("a header is malformed, or one that only the host may set")
	}
	scheme := types.MakeSchemeHttps()
	if request.URL.Scheme == "http" {
		scheme = types.MakeSchemeHttp()
	}
	outgoing := types.MakeOutgoingRequest(fields.Ok())
	if outgoing.SetMethod(types.MakeMethodOther(request.Method)).IsErr() ||
		outgoing.SetScheme(wit.Some(scheme)).IsErr() ||
		outgoing.SetAuthority(wit.Some(request.URL.Host)).IsErr() ||
		outgoing.SetPathWithQuery(wit.Some(request.URL.RequestURI())).IsErr() {
		return nil, errors.New("the method or the URL is malformed")
	}
	return outgoing, nil
}

// write leaves a failure to the response, which knows its cause.
func write(body *types.OutgoingBody, content []byte) {
	stream := body.Write().Ok()
	for chunk := range slices.Chunk(content, largestWrite) {
		if stream.BlockingWriteAndFlush(chunk).IsErr() {
			break
		}
	}
	stream.Drop()
	types.OutgoingBodyFinish(body, wit.None[*types.Fields]())
}

func lift(incoming *types.IncomingResponse, request *http.Request) (*http.Response, error) {
	defer incoming.Drop()
	header, fields := http.Header{}, incoming.Headers()
	defer fields.Drop()
	for _, entry := range fields.Entries() {
		header.Add(entry.F0, string(entry.F1))
	}
	body := incoming.Consume().Ok()
	defer body.Drop()
	stream := body.Stream().Ok()
	defer stream.Drop()
	var content bytes.Buffer
	chunk := stream.BlockingRead(1 << 16)
	for ; chunk.IsOk(); chunk = stream.BlockingRead(1 << 16) {
		content.Write(chunk.Ok())
	}
	if chunk.Err().Tag() != streams.StreamErrorClosed {
		return nil, errors.New(chunk.Err().LastOperationFailed().ToDebugString())
	}
	status := int(incoming.Status())
	return &http.Response{
		Status:        fmt.Sprintf("%d %s", status, http.StatusText(status)),
		StatusCode:    status,
		Header:        header,
		Body:          io.NopCloser(&content),
		ContentLength: int64(content.Len()),
		Request:       request,
	}, nil
}

func explain(code types.ErrorCode) error {
	switch code.Tag() {
	case types.ErrorCodeHttpRequestDenied:
		return errors.New("the request was denied")
	case types.ErrorCodeInternalError:
		return errors.New(code.InternalError().SomeOr("the request failed"))
	}
	return fmt.Errorf("the request failed with WASI's HTTP error %d", code.Tag())
}
