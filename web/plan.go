package web

import (
	"strings"
	"unicode"
)

// A planStep is one operation of a query's plan, with those whose rows it takes.
type planStep struct {
	title, detail string
	// remote says that title is a server, and detail the SQL that is sent to it.
	remote bool
	notes  []string
	inputs []*planStep
}

// readPlan makes trees of the text that "executive explain" prints, in which indentation shows what feeds what.
func readPlan(text string) []*planStep {
	path := []*planStep{{}}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		content, latest := strings.TrimLeft(line, " "), path[len(path)-1]
		switch {
		case content == "":
		case content[0] == '|':
			latest.detail += "\n" + strings.TrimPrefix(content[1:], " ")
		case unicode.IsLower(rune(content[0])) || unicode.IsDigit(rune(content[0])):
			latest.notes = append(latest.notes, sentence(content))
		default:
			step := &planStep{}
			step.title, step.detail, _ = strings.Cut(content, ": ")
			step.title, step.remote = strings.CutPrefix(step.title, "Server ")
			path = path[:min(len(path), (len(line)-len(content))/2+1)]
			parent := path[len(path)-1]
			parent.inputs, path = append(parent.inputs, step), append(path, step)
		}
	}
	return path[0].inputs
}
