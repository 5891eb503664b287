package schedule

import (
	"math/bits"
	"slices"
)

// offsets is an ascending series of seconds, usually after a midnight. Since
// its members can be counted without visiting them, so can due times.
type offsets interface {
	// below returns how many members are less than the given one.
	below(offset int64) int64
	// at returns the member with the given index.
	at(index int64) int64
}

// timesOfDay are the times at which a schedule fires on each of its days. They
// may run past midnight, but span less than 24 hours.
type timesOfDay interface {
	offsets
	String() string
}

// everyHour reports whether times fall in each of the 24 hours of a day.
func everyHour(times timesOfDay) bool {
	var hours uint32
	for i, count := int64(0), times.below(2*secondsPerDay); i < count; {
		hour := times.at(i) / secondsPerHour
		hours |= 1 << (hour % 24)
		i = times.below((hour + 1) * secondsPerHour)
	}
	return hours == 1<<24-1
}

// series is count offsets, a step apart.
type series struct{ first, step, count int64 }

func (s series) below(offset int64) int64 {
	return min(max(floorDiv(offset-s.first-1, s.step)+1, 0), s.count)
}

func (s series) at(index int64) int64 { return s.first + index*s.step }

// timeList is sorted, with no repeats.
type timeList []int64

func (l timeList) below(offset int64) int64 {
	i, _ := slices.BinarySearch(l, offset)
	return int64(i)
}

func (l timeList) at(index int64) int64 { return l[index] }

// cronTimes is every combination of some hours, minutes and seconds.
type cronTimes struct{ hours, minutes, seconds numberSet }

func (c *cronTimes) below(offset int64) int64 {
	offset = min(max(offset, 0), secondsPerDay)
	hour, minute, second := offset/secondsPerHour, offset/60%60, offset%60
	n := c.hours.below(hour) * c.minutes.count * c.seconds.count
	if c.hours.has(hour) {
		n += c.minutes.below(minute) * c.seconds.count
		if c.minutes.has(minute) {
			n += c.seconds.below(second)
		}
	}
	return n
}

func (c *cronTimes) at(index int64) int64 {
	minutes, second := index/c.seconds.count, index%c.seconds.count
	hour, minute := minutes/c.minutes.count, minutes%c.minutes.count
	return int64(c.hours.members[hour])*secondsPerHour + int64(c.minutes.members[minute])*60 + int64(c.seconds.members[second])
}

// numberSet holds numbers below 60, both as bits and in order.
type numberSet struct {
	mask    uint64
	count   int64
	members [60]uint8
}

func newNumberSet(mask uint64) numberSet {
	s := numberSet{mask: mask}
	for ; mask != 0; mask &= mask - 1 {
		s.members[s.count] = uint8(bits.TrailingZeros64(mask))
		s.count++
	}
	return s
}

func (s *numberSet) has(n int64) bool { return s.mask>>n&1 != 0 }

func (s *numberSet) below(n int64) int64 { return int64(bits.OnesCount64(s.mask & (1<<n - 1))) }
