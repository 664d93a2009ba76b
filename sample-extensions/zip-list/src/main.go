package main

import (
	"archive/zip"
	"fmt"
	"strings"

	"pinfold"
)

type arguments struct {
	Path   string `json:"path" description:"The archive, relative to the workspace"`
	Prefix string `json:"prefix,omitempty" description:"List only the names that start so"`
}

func list(given arguments) (string, error) {
	archive, err := zip.OpenReader(given.Path)
	if err != nil {
		return "", err
	}
	defer archive.Close()
	var lines []string
	for _, file := range archive.File {
		if strings.HasPrefix(file.Name, given.Prefix) && !file.FileInfo().IsDir() {
			lines = append(lines, fmt.Sprintf("%s (%d bytes)", file.Name, file.UncompressedSize64))
		}
	}
	if len(lines) == 0 {
		return "No files", nil
	}
	return strings.Join(lines, "\n"), nil
}

func init() {
	pinfold.Tool("zip_list", "List the files in a zip archive, with their sizes", list)
}

func main() {}
