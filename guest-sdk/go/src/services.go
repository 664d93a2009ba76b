package pinfold

import (
	"encoding/json"
	"errors"

	host "pinfold/internal/wit/pinfold_extension_host"
	types "pinfold/internal/wit/pinfold_extension_types"
)

// Scope says how long a piece of state lasts.
type Scope string

const (
	InSession   Scope = "session"
	InWorkspace Scope = "workspace"
	ForUser     Scope = "user"
)

// Denied is the error of a request that lacks a grant.
type Denied struct {
	Capability string
	Message    string
}

func (denied *Denied) Error() string { return denied.Message }

// Workspace is the folder that relative paths start from.
func Workspace() string { return host.WorkspaceFolder() }

// PrivateFolder is the package's own, and needs no grant.
func PrivateFolder() string { return host.PrivateFolder() }

// Request makes any request of the manual, and reads its result into Result.
func Request[Result any](method string, parameters any) (Result, error) {
	var result Result
	text, err := json.Marshal(parameters)
	if err != nil {
		return result, err
	}
	answer := host.Request(method, string(text))
	if answer.IsErr() {
		return result, liftError(answer.Err())
	}
	err = json.Unmarshal([]byte(answer.Ok()), &result)
	return result, err
}

// GetState gives the zero value for a key that is not set.
func GetState[Value any](scope Scope, key string) (Value, error) {
	return Request[Value]("state.get", object{"scope": scope, "key": key})
}

// SetState removes the key if value is nil.
func SetState(scope Scope, key string, value any) error {
	_, err := Request[any]("state.set", object{"scope": scope, "key": key, "value": value})
	return err
}

// Config reads the package's config file.
func Config[Value any]() (Value, error) {
	return Request[Value]("config.get", object{})
}

// Notify shows the user a notice.
func Notify(message string) error {
	_, err := Request[any]("ui.notify", object{"message": message})
	return err
}

func liftError(failure types.Error) error {
	switch failure.Tag() {
	case types.ErrorDenied:
		return &Denied{failure.Denied().Capability, failure.Denied().Message}
	case types.ErrorInvalid:
		return errors.New(failure.Invalid())
	case types.ErrorLimit:
		return errors.New(failure.Limit())
	case types.ErrorUnavailable:
		return errors.New(failure.Unavailable())
	case types.ErrorFailed:
		return errors.New(failure.Failed())
	}
	return errors.New("the request was cancelled")
}
