package types

// ParseISO reads ISO 8601 as a clock's ticks: a time of day if k is Time, and otherwise a date with
// an optional time. Only a DateTimeOffset may have an offset. It returns ErrSyntax or ErrInexact.
func ParseISO(text []byte, k Kind) (wall int64, offsetSeconds int, err error) {
	r := isoReader{rest: text}
	if k == Time {
		wall = r.clock()
	} else if wall = r.date(); r.skip(' ') || r.skip('T') {
		wall += r.clock()
	}
	if k == DateTimeOffset {
		offsetSeconds = r.zone()
	}
	switch {
	case r.bad, len(r.rest) > 0:
		return 0, 0, ErrSyntax
	case r.inexact:
		return 0, 0, ErrInexact
	}
	return wall, offsetSeconds, nil
}

// isoReader reads the parts of an ISO 8601 date and time, remembering whether any was wrong.
type isoReader struct {
	rest         []byte
	bad, inexact bool
}

func (r *isoReader) skip(c byte) bool {
	if len(r.rest) == 0 || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *isoReader) need(ok bool) { r.bad = r.bad || !ok }

func (r *isoReader) atDigit() bool { return len(r.rest) > 0 && r.rest[0]-'0' <= 9 }

func (r *isoReader) number(width int) (n int) {
	if len(r.rest) < width {
		r.bad = true
		return 0
	}
	for _, c := range r.rest[:width] {
		r.need(c-'0' <= 9)
		n = n*10 + int(c-'0')
	}
	r.rest = r.rest[width:]
	return n
}

// field reads two digits after sep, or gives 0 if sep is not next.
func (r *isoReader) field(sep byte) int {
	if !r.skip(sep) {
		return 0
	}
	return r.number(2)
}

func (r *isoReader) date() int64 {
	ticks, ok := DateTicks(r.number(4), r.field('-'), r.field('-'))
	r.need(ok)
	return ticks
}

func (r *isoReader) clock() int64 {
	hour := r.number(2)
	r.need(r.skip(':'))
	minute := r.number(2)
	hasSeconds := len(r.rest) > 0 && r.rest[0] == ':'
	ticks, ok := ClockTicks(hour, minute, r.field(':'))
	r.need(ok)
	if hasSeconds && r.skip('.') {
		r.need(r.atDigit())
		for unit := TicksPerSecond / 10; r.atDigit(); unit /= 10 {
			digit := int64(r.number(1))
			ticks += digit * unit
			r.inexact = r.inexact || unit == 0 && digit != 0
		}
	}
	return ticks
}

// zone returns the offset in seconds, which is 0 if none is written.
func (r *isoReader) zone() int {
	r.skip(' ')
	sign := 1
	switch {
	case r.skip('-'):
		sign = -1
	case !r.skip('+'):
		r.skip('Z')
		return 0
	}
	hour, minute := r.number(2), 0
	if r.skip(':') || r.atDigit() {
		minute = r.number(2)
	}
	ticks, ok := ClockTicks(hour, minute, r.field(':'))
	r.need(ok)
	return sign * int(ticks/TicksPerSecond)
}
