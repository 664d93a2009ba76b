package export_wit_world

import (
	wit "go.bytecodealliance.org/pkg/wit/types"
)

// Activate is called by the generated export, and set by package pinfold.
var Activate func() wit.Result[wit.Unit, string]
