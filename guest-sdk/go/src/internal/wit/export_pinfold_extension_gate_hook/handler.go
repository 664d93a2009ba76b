package export_pinfold_extension_gate_hook

import (
	types "pinfold/internal/wit/pinfold_extension_types"

	wit "go.bytecodealliance.org/pkg/wit/types"
)

// GateCall is called by the generated export, and set by package pinfold.
var GateCall func(types.ToolCall) wit.Result[types.Verdict, string]
