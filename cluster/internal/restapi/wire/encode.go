package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"
)

// protobufMagic precedes the envelope of a protobuf body.
const protobufMagic = "k8s\x00"

type message interface {
	GetObjectKind() schema.ObjectKind
	Marshal() ([]byte, error)
}

// List stands for the list type of any kind: all of them have the same two fields.
type List struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ListMeta `json:"metadata"`
	Items           []any           `json:"items"`
}

// Marshal returns the protobuf form.
func (l *List) Marshal() ([]byte, error) {
	const metadataField, itemsField = 1, 2
	part, err := l.Metadata.Marshal()
	data := protowire.AppendBytes(protowire.AppendTag(nil, metadataField, protowire.BytesType), part)
	for i := 0; i < len(l.Items) && err == nil; i++ {
		part, err = l.Items[i].(message).Marshal()
		data = protowire.AppendBytes(protowire.AppendTag(data, itemsField, protowire.BytesType), part)
	}
	return data, err
}

// Encode returns the body for a value.
func Encode(mediaType string, value any, pretty bool) (data []byte, err error) {
	switch {
	case mediaType == runtime.ContentTypeProtobuf:
		return encodeProtobuf(value)
	case mediaType == runtime.ContentTypeYAML:
		return yaml.Marshal(value)
	case pretty:
		return json.MarshalIndent(value, "", "  ") // a real server ends this form without a line break
	default:
		data, err = json.Marshal(value)
	}
	return append(data, '\n'), err
}

func encodeProtobuf(value any) ([]byte, error) {
	m, ok := value.(message)
	if !ok {
		return nil, fmt.Errorf("%T has no protobuf form", value)
	}
	raw, err := m.Marshal()
	if err != nil {
		return nil, err
	}
	envelope := runtime.Unknown{Raw: raw}
	envelope.SetGroupVersionKind(m.GetObjectKind().GroupVersionKind())
	data, err := envelope.Marshal()
	return append([]byte(protobufMagic), data...), err
}

// Stream returns the content type of a watch, and the media type of its events. YAML cannot be streamed.
func Stream(mediaType string) (contentType, eventType string) {
	if mediaType == runtime.ContentTypeProtobuf {
		return mediaType + ";stream=watch", mediaType
	}
	return runtime.ContentTypeJSON, runtime.ContentTypeJSON
}

// EncodeEvent returns one frame of a watch.
func EncodeEvent(mediaType string, eventType watch.EventType, value any) ([]byte, error) {
	object, err := Encode(mediaType, value, false)
	if err != nil {
		return nil, err
	}
	if mediaType != runtime.ContentTypeProtobuf {
		return fmt.Appendf(nil, "{\"type\":%q,\"object\":%s}\n", eventType, object[:len(object)-1]), nil
	}
	event := metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Raw: object}}
	frame, err := event.Marshal()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...), err
}
