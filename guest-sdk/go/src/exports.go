package pinfold

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	commandExport "pinfold/internal/wit/export_pinfold_extension_command"
	eventExport "pinfold/internal/wit/export_pinfold_extension_event_hook"
	gateExport "pinfold/internal/wit/export_pinfold_extension_gate_hook"
	resultExport "pinfold/internal/wit/export_pinfold_extension_result_hook"
	rewriteExport "pinfold/internal/wit/export_pinfold_extension_rewrite_hook"
	toolExport "pinfold/internal/wit/export_pinfold_extension_tool"
	worldExport "pinfold/internal/wit/export_wit_world"
	registry "pinfold/internal/wit/pinfold_extension_registry"
	types "pinfold/internal/wit/pinfold_extension_types"
	_ "pinfold/internal/wit/wit_exports"

	wit "go.bytecodealliance.org/pkg/wit/types"
)

type maybeText = wit.Option[string]

func init() {
	worldExport.Activate = activate
	toolExport.RunTool = func(call types.ToolCall) wit.Result[types.ToolOutput, string] {
		return serve(func() (types.ToolOutput, error) { return runTool(call) })
	}
	commandExport.RunCommand = func(name, arguments string) wit.Result[maybeText, string] {
		return serve(func() (maybeText, error) { return runCommand(name, arguments) })
	}
	rewriteExport.RewriteCall = func(call types.ToolCall) wit.Result[maybeText, string] {
		return serve(func() (maybeText, error) { return rewriteCall(call) })
	}
	gateExport.GateCall = func(call types.ToolCall) wit.Result[types.Verdict, string] {
		return serve(func() (types.Verdict, error) { return gateCall(call) })
	}
	resultExport.ReviewResult = func(call types.ToolCall, output types.ToolOutput) wit.Result[wit.Option[types.ToolOutput], string] {
		return serve(func() (wit.Option[types.ToolOutput], error) { return reviewResult(call, output) })
	}
	eventExport.HandleEvent = func(name, payload string) wit.Result[maybeText, string] {
		return serve(func() (maybeText, error) { return handleEvent(name, payload) })
	}
}

// serve runs a handler in the workspace, since Go's runtime does not ask where it starts.
func serve[Answer any](handle func() (Answer, error)) wit.Result[Answer, string] {
	if err := os.Chdir(Workspace()); err != nil {
		return wit.Err[Answer](err.Error())
	}
	answer, err := handle()
	if err != nil {
		return wit.Err[Answer](valid(err.Error()))
	}
	return wit.Ok[Answer, string](answer)
}

// valid mends what a Go string may hold and the host's may not.
func valid(text string) string {
	return strings.ToValidUTF8(text, "\uFFFD")
}

func activate() wit.Result[wit.Unit, string] {
	for _, tool := range tools {
		parameters, _ := json.Marshal(schemaOf(tool.parameters, nil))
		registry.RegisterTool(registry.ToolDefinition{Name: tool.name, Description: tool.description, Parameters: string(parameters)})
	}
	for _, command := range commands {
		registry.RegisterCommand(registry.CommandDefinition{Name: command.name, Description: command.description})
	}
	register("tool_call_rewrite", rewrites)
	register("tool_call", gates)
	register("tool_result", reviews)
	for event := range listeners {
		registry.RegisterHook(event, nil)
	}
	return wit.Ok[wit.Unit, string](wit.Unit{})
}

func register[Handler any](event string, hooks []hook[Handler]) {
	for _, hook := range hooks {
		registry.RegisterHook(event, hook.tools)
	}
}

func runTool(call types.ToolCall) (types.ToolOutput, error) {
	index := slices.IndexFunc(tools, func(tool tool) bool { return tool.name == call.Name })
	answer, err := tools[index].run(call.Arguments)
	if err != nil {
		return types.ToolOutput{}, err
	}
	switch answer := answer.(type) {
	case Output:
		return answer.lower()
	case string:
		return Output{Text: answer}.lower()
	}
	text, err := json.Marshal(answer)
	if err != nil {
		return types.ToolOutput{}, err
	}
	return Output{Text: string(text)}.lower()
}

func runCommand(name, arguments string) (maybeText, error) {
	index := slices.IndexFunc(commands, func(command command) bool { return command.name == name })
	text, err := commands[index].run(arguments)
	if text == "" {
		return wit.None[string](), err
	}
	return wit.Some(valid(text)), err
}

func rewriteCall(raw types.ToolCall) (maybeText, error) {
	call, err := liftCall(raw)
	var changed any
	for _, hook := range rewrites {
		if err == nil && hook.covers(call.Name) {
			var arguments map[string]any
			if arguments, err = hook.handle(call); arguments != nil {
				call.Arguments, changed = arguments, arguments
			}
		}
	}
	if err != nil {
		return wit.None[string](), err
	}
	return maybeJSON(changed)
}

func gateCall(raw types.ToolCall) (types.Verdict, error) {
	call, err := liftCall(raw)
	for _, hook := range gates {
		if err == nil && hook.covers(call.Name) {
			if objection := hook.handle(call); objection != nil {
				return types.MakeVerdictBlock(valid(objection.Error())), nil
			}
		}
	}
	return types.MakeVerdictAllow(), err
}

func reviewResult(raw types.ToolCall, given types.ToolOutput) (wit.Option[types.ToolOutput], error) {
	call, err := liftCall(raw)
	output, hasChanged := liftOutput(given), false
	for _, hook := range reviews {
		if err == nil && hook.covers(call.Name) {
			var other *Output
			if other, err = hook.handle(call, output); other != nil {
				output, hasChanged = *other, true
			}
		}
	}
	if err != nil || !hasChanged {
		return wit.None[types.ToolOutput](), err
	}
	lowered, err := output.lower()
	return wit.Some(lowered), err
}

func handleEvent(name, payload string) (maybeText, error) {
	var last any
	for _, listen := range listeners[name] {
		answer, err := listen(payload)
		if err != nil {
			return wit.None[string](), err
		}
		if answer != nil {
			last = answer
		}
	}
	return maybeJSON(last)
}

func liftCall(raw types.ToolCall) (Call, error) {
	call := Call{ID: raw.Id, Name: raw.Name}
	err := json.Unmarshal([]byte(raw.Arguments), &call.Arguments)
	return call, err
}

func liftOutput(given types.ToolOutput) Output {
	var texts []string
	for _, part := range given.Content {
		if part.Tag() == types.ContentText {
			texts = append(texts, part.Text())
		}
	}
	output := Output{Text: strings.Join(texts, "\n"), IsError: given.IsError}
	// The host wrote it, so it is JSON.
	_ = json.Unmarshal([]byte(given.Details.SomeOr("null")), &output.Details)
	return output
}

func (output Output) lower() (types.ToolOutput, error) {
	details, err := maybeJSON(output.Details)
	content := []types.Content{types.MakeContentText(valid(output.Text))}
	return types.ToolOutput{Content: content, Details: details, IsError: output.IsError}, err
}

func maybeJSON(value any) (maybeText, error) {
	if value == nil {
		return wit.None[string](), nil
	}
	text, err := json.Marshal(value)
	return wit.Some(string(text)), err
}
