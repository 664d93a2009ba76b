package export_pinfold_extension_tool

import (
	types "pinfold/internal/wit/pinfold_extension_types"

	wit "go.bytecodealliance.org/pkg/wit/types"
)

// RunTool is called by the generated export, and set by package pinfold.
var RunTool func(types.ToolCall) wit.Result[types.ToolOutput, string]
