package pinfold

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
)

type object = map[string]any

// schemaOf describes what encoding/json reads into a type. open holds the structs around it.
func schemaOf(kind reflect.Type, open []reflect.Type) object {
	if reflect.PointerTo(kind).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return object{"type": "string"}
	}
	switch zero := reflect.Zero(kind); {
	case zero.CanInt():
		return object{"type": "integer"}
	case zero.CanUint():
		return object{"type": "integer", "minimum": 0}
	case zero.CanFloat():
		return object{"type": "number"}
	}
	switch kind.Kind() {
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Pointer:
		return schemaOf(kind.Elem(), open)
	case reflect.Slice, reflect.Array:
		return object{"type": "array", "items": schemaOf(kind.Elem(), open)}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": schemaOf(kind.Elem(), open)}
	case reflect.Struct:
		if !slices.Contains(open, kind) {
			return structSchema(kind, append(open, kind))
		}
	}
	return object{}
}

func structSchema(kind reflect.Type, open []reflect.Type) object {
	properties, required := object{}, []string{}
	for _, field := range reflect.VisibleFields(kind) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !field.IsExported() || name == "-" || field.Anonymous && name == "" {
			continue
		}
		if name == "" {
			name = field.Name
		}
		property := schemaOf(field.Type, open)
		if description := field.Tag.Get("description"); description != "" {
			property["description"] = description
		}
		properties[name] = property
		if field.Type.Kind() != reflect.Pointer && !strings.Contains(options, "omit") {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required}
}
