package export_pinfold_extension_command

import (
	wit "go.bytecodealliance.org/pkg/wit/types"
)

// RunCommand is called by the generated export, and set by package pinfold.
var RunCommand func(string, string) wit.Result[wit.Option[string], string]
