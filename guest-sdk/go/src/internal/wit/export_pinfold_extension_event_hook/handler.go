package export_pinfold_extension_event_hook

import (
	wit "go.bytecodealliance.org/pkg/wit/types"
)

// HandleEvent is called by the generated export, and set by package pinfold.
var HandleEvent func(string, string) wit.Result[wit.Option[string], string]
