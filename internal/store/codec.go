package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/goccy/go-json"
)

// Compact is implemented, on the pointer, by values that are written too often
// for JSON. ReadRecord must copy what it keeps.
type Compact interface {
	AppendRecord(buf []byte) []byte
	ReadRecord(data []byte) error
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// encode returns the value followed by its checksum, as bbolt keeps none.
func encode(value any) (data []byte, err error) {
	switch value := value.(type) {
	case *struct{}:
		return []byte{}, nil
	case Compact:
		data = value.AppendRecord(make([]byte, 0, 128))
	default:
		if data, err = json.Marshal(value); err != nil {
			return nil, err
		}
	}
	return withChecksum(data), nil
}

func withChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func isIntact(data []byte) bool {
	n := len(data) - crc32.Size
	return n >= 0 && crc32.Checksum(data[:n], castagnoli) == binary.BigEndian.Uint32(data[n:])
}

func decode(data []byte, value any) error {
	if _, ok := value.(*struct{}); ok {
		return nil
	}
	if !isIntact(data) {
		return errors.New("a record is damaged; restore the data folder from a backup")
	}
	n := len(data) - crc32.Size
	if value, ok := value.(Compact); ok {
		return value.ReadRecord(data[:n])
	}
	return json.Unmarshal(data[:n], value)
}
