package cell

import (
	"bytes"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// moment is a date, a time or both, rewritten as ISO 8601.
type moment struct {
	iso                  []byte
	date, clock, zoned   bool
	scale                int
	text                 []byte // what is left to read
	shortYears, runOnDay bool   // whether 27 may be 2027, and 20270131 a date
}

// read reads text, taking a date in figures that does not start with its year in the given order: dmy, mdy or ymd.
func (m *moment) read(text []byte, order string) bool {
	m.iso, m.text, m.scale = m.iso[:0], text, 0
	m.date, m.clock, m.zoned = false, false, false
	if n := countDigits(text); n == 0 || n > 2 || n == len(text) || text[n] != ':' {
		if m.date = m.readDate(order); !m.date || len(m.text) == 0 {
			return m.date
		}
		if !m.skip("T") && !m.skip(" ") && !m.skip(", ") {
			return false
		}
		m.iso = append(m.iso, ' ')
	}
	if m.clock = m.readClock(); !m.clock {
		return false
	}
	if string(m.text) == " UTC" {
		m.text = nil
		m.iso, m.zoned = append(m.iso, 'Z'), true
	} else {
		m.iso, m.zoned = append(m.iso, m.text...), len(m.text) > 0
	}
	return m.date || !m.zoned
}

// kind is the narrowest one that holds the moment.
func (m *moment) kind() types.Kind {
	switch {
	case m.zoned:
		return types.DateTimeOffset
	case !m.date:
		return types.Time
	case m.clock:
		return types.DateTime2
	}
	return types.Date
}

func (m *moment) skip(prefix string) bool {
	found := len(m.text) >= len(prefix) && m.text[0]|0x20 == prefix[0]|0x20 && strings.EqualFold(string(m.text[:len(prefix)]), prefix)
	if found {
		m.text = m.text[len(prefix):]
	}
	return found
}

// part is a figure of a date with its number of digits, or a month's name, which has none.
type part struct{ value, digits int }

func (m *moment) figure(limit int) (p part) {
	for p.digits < limit && p.digits < len(m.text) && isDigit(m.text[p.digits]) {
		p = part{p.value*10 + int(m.text[p.digits]-'0'), p.digits + 1}
	}
	m.text = m.text[p.digits:]
	return p
}

func (m *moment) part() part {
	if p := m.figure(4); p.digits > 0 {
		return p
	}
	if len(m.text) < 3 {
		return part{}
	}
	month := months[[3]byte{m.text[0] | 0x20, m.text[1] | 0x20, m.text[2] | 0x20}]
	if month != 0 && !m.skip(month.String()) {
		m.text = m.text[3:]
	}
	return part{value: int(month)}
}

// months are found by their first three letters, in lower case.
var months = func() map[[3]byte]time.Month {
	all := map[[3]byte]time.Month{}
	for month := time.January; month <= time.December; month++ {
		all[[3]byte([]byte(strings.ToLower(month.String())))] = month
	}
	return all
}()

func (m *moment) parts(order string) (p [3]part, ok bool) {
	if m.runOnDay && countDigits(m.text) == 8 {
		if order == "dmy" && m.shortYears || order == "mdy" && m.shortYears {
			return [3]part{m.figure(2), m.figure(2), m.figure(4)}, true
		}
		return [3]part{m.figure(4), m.figure(2), m.figure(2)}, true
	}
	var separators [2]byte
	for i := range p {
		if p[i] = m.part(); p[i] == (part{}) {
			return p, false
		}
		if i == 2 {
			break
		}
		if m.skip(", ") {
			separators[i] = ' '
		} else if len(m.text) > 0 && strings.IndexByte("-/. ", m.text[0]) >= 0 {
			separators[i], m.text = m.text[0], m.text[1:]
		}
	}
	named := p[0].digits == 0 || p[1].digits == 0
	return p, separators[0] == separators[1] && separators[0] != 0 && (named || separators[0] != ' ')
}

func (m *moment) readDate(order string) bool {
	// The usual form needs no rewriting, and whoever reads the result checks it.
	if t := m.text; len(t) >= 10 && t[4] == '-' && t[7] == '-' && countDigits(t) == 4 && countDigits(t[5:]) == 2 && countDigits(t[8:]) == 2 {
		m.iso, m.text = append(m.iso, t[:10]...), t[10:]
		return true
	}
	p, ok := m.parts(order)
	year, month, day := p[2], p[1], p[0]
	switch {
	case !ok:
		return false
	case p[0].digits == 4, order == "ymd" && p[0].digits == 2 && p[2].digits == 2:
		year, day = day, year
	case p[0].digits == 0, p[1].digits > 0 && order == "mdy":
		month, day = day, month
	case p[1].digits > 0 && order != "dmy":
		return false
	}
	if year.digits == 2 && m.shortYears {
		// T-SQL's cutoff: 49 is 2049, and 50 is 1950.
		year = part{1950 + (year.value+50)%100, 4}
	}
	if _, exists := types.DateTicks(year.value, month.value, day.value); !exists || year.digits != 4 || month.digits > 2 || day.digits == 0 || day.digits > 2 {
		return false
	}
	m.iso = appendPair(appendPair(m.iso, year.value/100), year.value%100)
	m.iso = appendPair(append(m.iso, '-'), month.value)
	m.iso = appendPair(append(m.iso, '-'), day.value)
	return true
}

func (m *moment) readClock() bool {
	hour := m.figure(2)
	length := 0
	for length < len(m.text) && (isDigit(m.text[length]) || m.text[length] == ':' || m.text[length] == '.') {
		length++
	}
	rest := m.text[:length]
	if m.text = m.text[length:]; hour.digits == 0 || length == 0 {
		return false
	}
	if _, fraction, found := bytes.Cut(rest, []byte(".")); found {
		m.scale = min(len(fraction), types.MaxTimeScale)
	}
	if len(m.text) > 0 {
		am := m.skip(" AM") || m.skip("AM")
		pm := !am && (m.skip(" PM") || m.skip("PM"))
		if (am || pm) && hour.value > 12 {
			return false
		}
		if am {
			hour.value %= 12
		} else if pm {
			hour.value = hour.value%12 + 12
		}
	}
	m.iso = append(appendPair(m.iso, hour.value), rest...)
	return true
}

func appendPair(dst []byte, n int) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }
