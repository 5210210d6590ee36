package openapi

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// marker is what the comments in the API's Go source say about a type or a field, which reflection cannot see.
type marker struct {
	// Required and Optional are set only where the field's omitempty says otherwise.
	Required    bool     `json:"required,omitempty"`
	Optional    bool     `json:"optional,omitempty"`
	ListType    string   `json:"listType,omitempty"`
	ListMapKeys []string `json:"listMapKeys,omitempty"`
	MapType     string   `json:"mapType,omitempty"`
	Default     any      `json:"default,omitempty"`
	Enum        []any    `json:"enum,omitempty"`
}

//go:generate go test -run TestMarkersMatchTheLibraries -update
//go:embed markers.json
var markersJSON []byte

// markers is keyed by MODEL or MODEL.GoFieldName.
var markers = sync.OnceValue(func() (all map[string]marker) {
	if err := json.Unmarshal(markersJSON, &all); err != nil {
		panic(err)
	}
	return all
})
