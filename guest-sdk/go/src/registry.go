// Package pinfold makes a Go program an extension. Register what it offers in an init function:
// main is never called, and every call gets a fresh instance.
package pinfold

import (
	"encoding/json"
	"reflect"
	"slices"
)

// Call is a tool call that a hook sees.
type Call struct {
	ID        string
	Name      string
	Arguments map[string]any
}

// Output is what a tool gave back.
type Output struct {
	Text string
	// Details are kept in the session; the model does not see them.
	Details any
	IsError bool
}

type tool struct {
	name, description string
	parameters        reflect.Type
	run               func(arguments string) (any, error)
}

type command struct {
	name, description string
	run               func(arguments string) (string, error)
}

// hook is for the tools named, or for all if it names none.
type hook[Handler any] struct {
	tools  []string
	handle Handler
}

func (h hook[Handler]) covers(tool string) bool {
	return len(h.tools) == 0 || slices.Contains(h.tools, tool)
}

var (
	tools     []tool
	commands  []command
	rewrites  []hook[func(Call) (map[string]any, error)]
	gates     []hook[func(Call) error]
	reviews   []hook[func(Call, Output) (*Output, error)]
	listeners = map[string][]func(payload string) (any, error){}
)

// Tool offers a tool to the model. The fields of the struct Arguments give its schema, with their
// `json` and `description` tags; one that is a pointer or has omitempty may be left out.
// A string or an Output is passed on as it is, and any other answer as JSON.
func Tool[Arguments, Answer any](name, description string, run func(Arguments) (Answer, error)) {
	tools = append(tools, tool{name, description, reflect.TypeFor[Arguments](), decoding(run)})
}

// Command offers a slash command. Its answer is shown to the user.
func Command(name, description string, run func(arguments string) (string, error)) {
	commands = append(commands, command{name, description, run})
}

// Rewrite may give other arguments for a call of these tools, or nil to leave it alone.
func Rewrite(rewrite func(Call) (map[string]any, error), tools ...string) {
	rewrites = append(rewrites, hook[func(Call) (map[string]any, error)]{tools, rewrite})
}

// Gate blocks a call of these tools by giving an error, which the model reads.
func Gate(gate func(Call) error, tools ...string) {
	gates = append(gates, hook[func(Call) error]{tools, gate})
}

// OnResult may give another output for a call of these tools, or nil to leave it alone.
func OnResult(review func(Call, Output) (*Output, error), tools ...string) {
	reviews = append(reviews, hook[func(Call, Output) (*Output, error)]{tools, review})
}

// On hears an event, whose payload is read into Payload. Give nil where there is nothing to answer.
func On[Payload any](event string, handle func(Payload) (any, error)) {
	listeners[event] = append(listeners[event], decoding(handle))
}

func decoding[Input, Answer any](run func(Input) (Answer, error)) func(string) (any, error) {
	return func(text string) (any, error) {
		var input Input
		if err := json.Unmarshal([]byte(text), &input); err != nil {
			return nil, err
		}
		return run(input)
	}
}
