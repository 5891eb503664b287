package excel

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/format/cell"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// look is what a number format makes of a number.
type look struct {
	date, clock bool
	// zeros is the width of a format such as 00000, which postcodes are given.
	zeros int
}

// A date is a number of days since one of these. The first is right from 1900-03-01,
// since Excel counts a 29 February in that year.
const (
	epoch1900      = types.Ticks1900 - 2*types.TicksPerDay
	epoch1904      = types.Ticks1900 + 1460*types.TicksPerDay
	firstRightDay  = 61
	millisecondDay = 24 * 60 * 60 * 1000
)

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)`)
	elapsed  = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	escaped  = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)
)

func (b *Book) readLooks() error {
	if b.parts["styles"] == "" {
		return nil
	}
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	err := b.decode(b.parts["styles"], &styles)
	custom := map[int]look{}
	for _, f := range styles.Formats {
		custom[f.ID] = lookOf(f.Code)
	}
	for _, style := range styles.Cells {
		l, found := custom[style.ID]
		if !found {
			l = builtInLook(style.ID)
		}
		b.looks = append(b.looks, l)
	}
	return err
}

func builtInLook(id int) look {
	switch {
	case id >= 18 && id <= 21, id == 32, id == 33, id >= 45 && id <= 47:
		return look{clock: true}
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return look{date: true, clock: id == 22}
	}
	return look{}
}

func lookOf(code string) look {
	code = strings.ToLower(code)
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return look{zeros: len(code)}
	}
	bare := literals.ReplaceAllString(code, "")
	clock := strings.ContainsAny(bare, "hs") || elapsed.MatchString(code)
	return look{clock: clock, date: strings.ContainsAny(bare, "dy") || !clock && strings.Contains(bare, "m")}
}

// number returns a number, or the date or time that it stands for.
func (b *Book) number(n float64, style int) cell.Cell {
	var l look
	if style >= 0 && style < len(b.looks) {
		l = b.looks[style]
	}
	ticks := int64(math.Round(n*millisecondDay)) * types.TicksPerMillisecond
	t := types.TimeOf(types.DateTime2, 0)
	if ticks%types.TicksPerSecond != 0 {
		t.Scale = 3
	}
	switch {
	case l.zeros > 0 && n >= 0 && n == math.Trunc(n):
		return cell.Cell{Text: fmt.Appendf(nil, "%0*.0f", l.zeros, n), Kind: cell.Quoted}
	case !l.date && !l.clock, !(n >= 0 && n < 3e6), b.epoch+ticks > types.MaxTicks:
		return cell.Cell{Text: types.NewFloat(types.Float, n).Append(make([]byte, 0, 24)), Kind: cell.Double}
	case !l.date && n < 366, n < 1 && b.epoch == epoch1900:
		t.Kind = types.Time
		clock := types.NewTicks(t, ticks%types.TicksPerDay).String()
		return cell.Cell{Text: fmt.Appendf(nil, "%02d%s", ticks/types.TicksPerHour, clock[2:]), Kind: cell.Quoted}
	case !l.clock && ticks%types.TicksPerDay == 0:
		t = types.Of(types.Date)
	}
	if b.epoch == epoch1900 && n < firstRightDay-1 {
		ticks += types.TicksPerDay
	}
	return cell.Cell{Text: types.NewTicks(t, b.epoch+ticks).Append(make([]byte, 0, 24)), Kind: cell.Quoted}
}

// unescape reads the _x000D_ that stands for a character.
func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escaped.ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		return []byte(string(rune(code)))
	})
}
