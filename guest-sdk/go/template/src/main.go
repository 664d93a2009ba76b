package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"pinfold"
)

type arguments struct {
	Path string `json:"path" description:"The file, relative to the workspace"`
}

func countLines(given arguments) (string, error) {
	text, err := os.ReadFile(given.Path)
	return fmt.Sprintf("%d lines", len(slices.Collect(strings.Lines(string(text))))), err
}

func init() {
	pinfold.Tool("my_tool", "Count the lines in a file", countLines)
}

func main() {}
