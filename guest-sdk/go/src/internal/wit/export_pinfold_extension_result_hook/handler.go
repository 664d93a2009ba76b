package export_pinfold_extension_result_hook

import (
	types "pinfold/internal/wit/pinfold_extension_types"

	wit "go.bytecodealliance.org/pkg/wit/types"
)

// ReviewResult is called by the generated export, and set by package pinfold.
var ReviewResult func(types.ToolCall, types.ToolOutput) wit.Result[wit.Option[types.ToolOutput], string]
