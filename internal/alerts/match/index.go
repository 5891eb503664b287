package match

import (
	"encoding/binary"
	"slices"

	"github.com/executive-sql/executive/internal/eventlog"
)

// An Index finds the specs that match an event without trying them all. Each is
// filed under one thing that its events must have, and that few other specs
// ask for: a number, a name, or four bytes of text. It serves one goroutine at a time.
type Index struct {
	rules      []rule
	byNumber   map[int][]int
	byName     [len(names{})]map[string][]int
	byGram     map[gram][]int
	bySeverity [eventlog.MaxSeverity + 1][]int
	// sieve has a bit for each gram's hash, to spare most places in a message a look-up.
	sieve [1 << sieveBits / 64]uint64

	candidate candidate
	// tried holds, for each rule, the turn at which it was last tested, as a gram can occur twice.
	tried []uint64
	turn  uint64
	found []int
}

// A gram is four consecutive bytes of folded text.
type gram uint32

const (
	gramSize  = 4
	sieveBits = 17
)

func gramAt(text []byte, i int) gram { return gram(binary.LittleEndian.Uint32(text[i:])) }

func (g gram) place() (word uint32, bit uint64) {
	hash := uint32(g) * 0x9E3779B1 >> (32 - sieveBits)
	return hash / 64, 1 << (hash % 64)
}

// An anchor is what a rule may be filed under: an int for its numbers, a name, or a gram.
type anchor any

type name struct {
	field int
	text  string
}

// anchors lists the rule's choices, those that are cheapest to look up first.
func (r *rule) anchors() (all []anchor) {
	if len(r.numbers) > 0 {
		all = append(all, r.numbers[0])
	}
	for field, text := range slices.Backward(r.names[:]) {
		if text != "" {
			all = append(all, name{field, text})
		}
	}
	for _, literal := range r.literals {
		for i := 0; i+gramSize <= len(literal); i++ {
			all = append(all, gramAt(literal, i))
		}
	}
	return all
}

// NewIndex indexes specs, which must be valid.
func NewIndex(specs ...*Spec) *Index {
	x := &Index{byNumber: map[int][]int{}, byGram: map[gram][]int{}, tried: make([]uint64, len(specs))}
	wanted := map[anchor]int{}
	for i, spec := range specs {
		x.rules = append(x.rules, compile(spec))
		for _, a := range x.rules[i].anchors() {
			wanted[a]++
		}
	}
	for i := range x.rules {
		var rarest anchor
		if anchors := x.rules[i].anchors(); len(anchors) > 0 {
			rarest = slices.MinFunc(anchors, func(a, b anchor) int { return wanted[a] - wanted[b] })
		}
		x.file(i, rarest)
	}
	return x
}

func (x *Index) file(i int, under anchor) {
	switch under := under.(type) {
	case int:
		for _, number := range x.rules[i].numbers {
			x.byNumber[number] = append(x.byNumber[number], i)
		}
	case name:
		if x.byName[under.field] == nil {
			x.byName[under.field] = map[string][]int{}
		}
		x.byName[under.field][under.text] = append(x.byName[under.field][under.text], i)
	case gram:
		word, bit := under.place()
		x.sieve[word] |= bit
		x.byGram[under] = append(x.byGram[under], i)
	default:
		for severity := x.rules[i].least; severity <= x.rules[i].most; severity++ {
			x.bySeverity[severity] = append(x.bySeverity[severity], i)
		}
	}
}

// Match returns the positions of the specs that e matches. The slice is valid until the next call.
func (x *Index) Match(e *eventlog.Event) []int {
	c := &x.candidate
	c.event, c.hasText, x.found = e, false, x.found[:0]
	x.turn++
	x.try(x.byNumber[e.Number])
	x.try(x.bySeverity[e.Severity])
	for field, rules := range &x.byName {
		if rules != nil {
			x.try(rules[c.name(field)])
		}
	}
	if len(x.byGram) > 0 {
		text := c.message()
		for i := 0; i+gramSize <= len(text); i++ {
			g := gramAt(text, i)
			if word, bit := g.place(); x.sieve[word]&bit != 0 {
				x.try(x.byGram[g])
			}
		}
	}
	return x.found
}

func (x *Index) try(rules []int) {
	for _, i := range rules {
		if x.tried[i] != x.turn && x.rules[i].accepts(&x.candidate) {
			x.found = append(x.found, i)
		}
		x.tried[i] = x.turn
	}
}
