package export_pinfold_extension_rewrite_hook

import (
	types "pinfold/internal/wit/pinfold_extension_types"

	wit "go.bytecodealliance.org/pkg/wit/types"
)

// RewriteCall is called by the generated export, and set by package pinfold.
var RewriteCall func(types.ToolCall) wit.Result[wit.Option[string], string]
