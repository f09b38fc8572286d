// Package contract holds what other systems may rely on: the HTTP API, the
// schemas of the events, and the record that keeps both from breaking.
package contract

import _ "embed"

//go:generate go run ./internal/generate

// OpenAPI describes the HTTP API, in OpenAPI 3.1.
//
//go:embed openapi.json
var OpenAPI []byte
