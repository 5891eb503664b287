package cell

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Printer writes values as text that a Parser reads back. The zero Printer writes points and ISO 8601.
type Printer struct {
	comma  bool
	layout string
}

var dateTokens = strings.NewReplacer("yyyy", "2006", "yy", "06", "mmmm", "January", "mmm", "Jan", "mm", "01", "m", "1", "dd", "02", "d", "2")

// NewPrinter returns a printer with a decimal mark, and an order (dmy) or pattern (dd.MM.yyyy) for dates.
func NewPrinter(mark byte, dateFormat string) Printer {
	pattern, _, _ := strings.Cut(strings.ToLower(dateFormat), "h")
	if usual, ok := map[string]string{"dmy": "dd/mm/yyyy", "mdy": "mm/dd/yyyy", "ymd": ""}[pattern]; ok {
		pattern = usual
	}
	return Printer{comma: mark == ',', layout: dateTokens.Replace(strings.TrimRight(pattern, " t'"))}
}

// Append writes row i of v, which must not be NULL.
func (p Printer) Append(dst []byte, v *types.Vector, i int) []byte {
	start, kind := len(dst), v.Type.Kind
	switch {
	case kind.IsText():
		return append(dst, v.Bytes(i)...)
	case kind == types.Bit:
		return strconv.AppendBool(dst, v.Ints[i] != 0)
	case kind.IsInteger():
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case kind.IsBinary():
		return appendHex(dst, v.Bytes(i))
	case kind.IsDecimal():
		if dst = v.Decimals[i].Append(dst, v.Type.Scale); v.Type.IsWide() {
			dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
		}
	default:
		dst = v.Value(i).Append(dst)
	}
	if p.comma && kind.IsNumeric() {
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = ','
		}
	}
	if p.layout != "" && kind > types.Time {
		clock := string(dst[start+len("2006-01-02"):])
		dst = append(v.Value(i).Time().AppendFormat(dst[:start], p.layout), clock...)
	}
	return dst
}

func appendHex(dst, data []byte) []byte {
	const digits = "0123456789ABCDEF"
	dst = append(dst, "0x"...)
	for _, b := range data {
		dst = append(dst, digits[b>>4], digits[b&15])
	}
	return dst
}
