package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"pinfold"
	_ "pinfold/wasihttp"
)

type arguments struct {
	Action string `json:"action"`
	Text   string `json:"text"`
}

//go:noinline
func crash_here(text string) {
	fmt.Fprintln(os.Stderr, "about to crash")
	panic(text)
}

func post(url string) (any, error) {
	request, _ := http.NewRequest("POST", url, strings.NewReader(strings.Repeat("x", 10000)))
	request.Header.Set("x-probe", "yes")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}

func probe(given arguments) (any, error) {
	switch given.Action {
	case "read":
		text, err := os.ReadFile(given.Text)
		return string(text), err
	case "write":
		return "done", os.WriteFile(given.Text, []byte("written"), 0o644)
	case "post":
		return post(given.Text)
	case "env":
		if value, isSet := os.LookupEnv(given.Text); isSet {
			return value, nil
		}
		return "unset", nil
	case "count":
		count, _ := pinfold.GetState[int](pinfold.ForUser, "count")
		return count + 1, pinfold.SetState(pinfold.ForUser, "count", count+1)
	case "fail":
		return nil, errors.New(given.Text)
	case "crash":
		crash_here(given.Text)
	}
	return given.Text, nil
}

func init() {
	pinfold.Tool("probe", "Try one thing", probe)
	pinfold.Command("greet", "Say hello", func(name string) (string, error) { return "hello " + name, nil })
	pinfold.Rewrite(func(call pinfold.Call) (map[string]any, error) {
		if call.Arguments["text"] == "old" {
			return map[string]any{"action": "echo", "text": "new"}, nil
		}
		return nil, nil
	}, "probe")
	pinfold.Gate(func(call pinfold.Call) error {
		if call.Arguments["text"] == "forbidden" {
			return errors.New("the gate says no")
		}
		return nil
	})
	pinfold.On("agent_end", func(struct{}) (any, error) {
		return nil, pinfold.SetState(pinfold.ForUser, "count", 100)
	})
}

func main() {}
