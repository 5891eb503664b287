// Package match says which events an alert is about, and finds the alerts for an event among thousands.
package match

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/eventlog"
)

// Spec selects the events that meet all of its conditions. Only Regex minds letter case.
type Spec struct {
	// Number and Numbers together list the numbers to accept, and Except those to refuse.
	Number   int       `json:"number,omitempty"`
	Numbers  []int     `json:"numbers,omitempty"`
	Except   []int     `json:"except,omitempty"`
	Severity *Severity `json:"severity,omitempty"`
	// Text is a part of the message, and Regex an expression to find in it.
	Text  string `json:"text,omitempty"`
	Regex string `json:"regex,omitempty"`

	Source   string `json:"source,omitempty"`
	Server   string `json:"server,omitempty"`
	Database string `json:"database,omitempty"`
	Task     string `json:"task,omitempty"`

	// Count and Within make the alert wait for that many events in that time.
	Count  int                 `json:"count,omitempty"`
	Within definition.Duration `json:"within,omitempty"`
}

// The limits of a Spec.
const (
	maxPattern = 2000
	maxCount   = 1000
)

// Severity is a least severity, written as a number, or an exact one.
type Severity struct {
	AtLeast int  `json:"at_least,omitempty"`
	Exactly *int `json:"exactly,omitempty"`
}

// ParseShort reads the least severity.
func (s *Severity) ParseShort(text string) (err error) {
	if s.AtLeast, err = strconv.Atoi(strings.TrimSpace(text)); err != nil {
		return errors.New("a severity is a number from 0 to 25, or {exactly: N}")
	}
	return nil
}

// Short writes the least severity.
func (s Severity) Short() (string, bool) { return strconv.Itoa(s.AtLeast), s.Exactly == nil }

// Severities returns the least and the greatest severity that match.
func (m *Spec) Severities() (least, most int) {
	switch {
	case m.Severity == nil:
		return 0, eventlog.MaxSeverity
	case m.Severity.Exactly != nil:
		return *m.Severity.Exactly, *m.Severity.Exactly
	}
	return m.Severity.AtLeast, eventlog.MaxSeverity
}

// AllNumbers returns the numbers that match, or none if any does.
func (m *Spec) AllNumbers() []int {
	all := slices.Clone(m.Numbers)
	if m.Number != 0 {
		all = append(all, m.Number)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Validate returns the first thing that is wrong with the spec, and the key that it is under.
func (m *Spec) Validate() (key string, err error) {
	numbers := m.AllNumbers()
	least, _ := m.Severities()
	switch {
	case len(numbers) == 0 && m.Severity == nil && m.Text+m.Regex+m.Source+m.Server+m.Database+m.Task == "":
		return "number", errors.New("say which events to match, such as number: 50001; severity: 0 matches all")
	case slices.ContainsFunc(numbers, func(n int) bool { return n < 1 || n > math.MaxInt32 }):
		return "number", fmt.Errorf("a number is between 1 and %d", math.MaxInt32)
	case least < 0 || least > eventlog.MaxSeverity:
		return "severity", fmt.Errorf("%d is not between 0 and %d", least, eventlog.MaxSeverity)
	case m.Severity != nil && m.Severity.Exactly != nil && m.Severity.AtLeast != 0:
		return "severity", errors.New("write only one of at_least and exactly")
	case len(m.Text) > maxPattern:
		return "text", fmt.Errorf("this is longer than the limit of %d bytes", maxPattern)
	case len(m.Regex) > maxPattern:
		return "regex", fmt.Errorf("this is longer than the limit of %d bytes", maxPattern)
	case m.Count < 0 || m.Count > maxCount:
		return "count", fmt.Errorf("%d is not between 1 and %d", m.Count, maxCount)
	case m.Count > 1 && m.Within == 0:
		return "count", errors.New("a count needs a time to reach it in, such as within: 5m")
	case m.Count == 0 && m.Within != 0:
		return "within", errors.New("this needs a count of events, such as count: 5")
	}
	_, err = regexp.Compile(m.Regex)
	return "regex", err
}
