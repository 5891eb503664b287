package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/term"
)

const historyLines = 100

// mayHoldSecret spots the scripts that are kept only for the session.
var mayHoldSecret = regexp.MustCompile(`(?i)pass|pwd|secret|token|identified|login|linkedserver|openrowset|opendatasource|://`)

// A historyFile keeps typed lines from one session to the next. The prompt works without one, so its errors are dropped.
type historyFile string

func (h historyFile) lines() []string {
	text, _ := os.ReadFile(string(h))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func openHistory(into term.History) historyFile {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	h := historyFile(filepath.Join(dir, "executive", "sql_history"))
	for _, line := range h.lines() {
		into.Add(line)
	}
	return h
}

func (h historyFile) add(script string) {
	if h == "" || mayHoldSecret.MatchString(script) || os.MkdirAll(filepath.Dir(string(h)), 0o700) != nil {
		return
	}
	lines := append(h.lines(), strings.Split(strings.TrimSpace(script), "\n")...)
	_ = os.WriteFile(string(h), []byte(strings.Join(lines[max(len(lines)-historyLines, 0):], "\n")+"\n"), 0o600)
}
