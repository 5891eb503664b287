package match

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/executive-sql/executive/internal/eventlog"
)

// plainly is the meaning of a spec, with no index.
func plainly(m *Spec, e *eventlog.Event) bool {
	same := func(want, have string) bool { return want == "" || strings.EqualFold(want, have) }
	least, most := m.Severities()
	return (len(m.AllNumbers()) == 0 || slices.Contains(m.AllNumbers(), e.Number)) && !slices.Contains(m.Except, e.Number) &&
		least <= e.Severity && e.Severity <= most &&
		same(m.Source, e.Source) && same(m.Server, e.Server) && same(m.Database, e.Database) && same(m.Task, e.Task) &&
		regexp.MustCompile("(?i)"+regexp.QuoteMeta(m.Text)).MatchString(e.Message) && regexp.MustCompile(m.Regex).MatchString(e.Message)
}

func TestTheIndexFindsExactlyTheSpecsThatMatch(t *testing.T) {
	name := rapid.SampledFrom([]string{"", "", "", "", "sales", "SALES", "Éire", "éire"})
	words := rapid.SampledFrom([]string{"disk", "DISK", " ", "full", "ü", "Ü", "ΣΑΣ", "σας", "42", "lock"})
	text := func(t *rapid.T, most int) string {
		return strings.Join(rapid.SliceOfN(words, 0, most).Draw(t, "text"), "")
	}
	regex := rapid.SampledFrom([]string{"", "", "", `disk\d+`, `(?i)disk ?full`, `disk|lock`, `(full)?lock`, `(lock)+ü`, `(disk){0,2}$`})
	number, severity := rapid.IntRange(1, 4), rapid.IntRange(14, 18)
	specs := rapid.Custom(func(t *rapid.T) *Spec {
		return &Spec{
			Numbers: rapid.SliceOfN(number, 0, 2).Draw(t, "numbers"), Except: rapid.SliceOfN(number, 0, 1).Draw(t, "except"),
			Severity: rapid.SampledFrom([]*Severity{nil, nil, {AtLeast: 16}, {Exactly: new(16)}}).Draw(t, "severity"),
			Text:     text(t, 2), Regex: regex.Draw(t, "regex"), Server: name.Draw(t, "server"), Task: name.Draw(t, "task"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(specs, 1, 30).Draw(t, "specs")
		index := NewIndex(all...)
		for range 10 {
			e := &eventlog.Event{
				Number: number.Draw(t, "number"), Severity: severity.Draw(t, "severity"), Message: text(t, 8),
				Server: name.Draw(t, "server"), Task: name.Draw(t, "task"),
			}
			var want []int
			for i, spec := range all {
				if plainly(spec, e) {
					want = append(want, i)
				}
			}
			if got := slices.Sorted(slices.Values(index.Match(e))); !slices.Equal(got, want) {
				t.Fatalf("%+v matched %v, want %v", e, got, want)
			}
		}
	})
}

func BenchmarkMatchAmongAThousand(b *testing.B) {
	for name, spec := range map[string]func(i int) *Spec{
		"number": func(i int) *Spec { return &Spec{Number: 50000 + i} },
		"text":   func(i int) *Spec { return &Spec{Number: 50007, Text: fmt.Sprintf("account %d is", i)} },
		"regex":  func(i int) *Spec { return &Spec{Regex: fmt.Sprintf(`(?i)account %d is \w+`, i)} },
	} {
		b.Run(name, func(b *testing.B) {
			var specs []*Spec
			for i := range 1000 {
				specs = append(specs, spec(i))
			}
			index := NewIndex(specs...)
			e := &eventlog.Event{Number: 50007, Severity: 16, Message: "The budget of account 731 is overspent by 1,204.50 this month"}
			for b.Loop() {
				if len(index.Match(e)) != 1 {
					b.Fatal("no match")
				}
			}
		})
	}
}
