package api

import (
	"strings"
	"time"

	"github.com/executive-sql/executive/api/client"
	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/schedule"
)

// ParseSchedule reads a schedule in its string form, or in its map form as YAML or JSON.
func ParseSchedule(text string) (spec schedule.Spec, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") || strings.Contains(text, ": ") {
		return definition.Decode[schedule.Spec](definition.File{Data: []byte(text)})
	}
	if err := spec.ParseShort(text); err != nil {
		return spec, fault.Invalid.Errorf("%w", err)
	}
	return spec, nil
}

// Preview returns up to count due times, strictly after from. The command line uses it without a daemon.
func Preview(schedules schedule.Union, from time.Time, count int) client.Preview {
	preview := client.Preview{Description: schedules.Describe(), Times: []time.Time{}}
	for range count {
		next, ok := schedules.Next(from)
		if !ok {
			break
		}
		preview.Times, from = append(preview.Times, next), next
	}
	return preview
}
