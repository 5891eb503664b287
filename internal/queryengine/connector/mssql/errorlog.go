package mssql

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

const (
	readLog = `DECLARE @from datetime = CONVERT(datetime, NULLIF(@p1, ''), 121);
		EXEC master.dbo.xp_readerrorlog %d, 1, NULL, NULL, @from, NULL, N'asc'`
	logTime = "2006-01-02 15:04:05.000"

	// keptLogs is how many earlier logs the server keeps by default. Each restart starts a new one.
	keptLogs = 6
	// setBack is how far the log's local times can go back, when summer time ends.
	setBack = time.Hour
)

// An error takes two lines, of which this is the first. The words are in the server's language.
var errorHeading = regexp.MustCompile(`^[^:]+: (\d+), [^:]+: (\d+), [^:]+: (\d+)\.\s*$`)

// logLine is a row of time, process and text.
type logLine = []string

// ReadErrorLog implements connector.ErrorLog. A position names the last line that was read, not just its time,
// since lines share times, and times repeat.
func (s *Source) ReadErrorLog(ctx context.Context, position string) ([]connector.LogEntry, string, error) {
	if position == "" {
		lines, err := s.Texts(ctx, "", fmt.Sprintf(readLog, 0), "")
		if err != nil || len(lines) == 0 {
			return nil, "", err
		}
		return nil, positions(lines)[len(lines)-1], nil
	}
	lines, start, err := s.linesAround(ctx, position)
	if err != nil {
		return nil, position, err
	}
	end := len(lines)
	if end > start && errorHeading.MatchString(lines[end-1][2]) {
		end-- // its text is still to come
	}
	if end == start {
		return nil, position, nil
	}
	offset, err := s.Texts(ctx, "", "SELECT DATEPART(TZOFFSET, SYSDATETIMEOFFSET())")
	if err != nil || len(offset) == 0 {
		return nil, position, err
	}
	return logEntries(lines[start:end], time.FixedZone("", 60*session.Number(offset[0][0]))), positions(lines)[end-1], nil
}

// linesAround reads back through the logs until it finds the position, and returns the index of the line after it.
func (s *Source) linesAround(ctx context.Context, position string) (lines []logLine, start int, err error) {
	stamp := position[:min(len(position), len(logTime))]
	at, err := time.Parse(logTime, stamp)
	if err != nil {
		return nil, 0, fmt.Errorf("%q is not a position in the error log", position)
	}
	for archive := 0; archive <= keptLogs; archive++ {
		earlier, err := s.Texts(ctx, "", fmt.Sprintf(readLog, archive), at.Add(-setBack).Format(logTime))
		if _, missing := errors.AsType[*connector.Error](err); archive > 0 && missing && !errors.Is(err, connector.ErrConnectionLost) {
			break
		} else if err != nil {
			return nil, 0, err
		}
		lines = append(earlier, lines...)
		if found := slices.Index(positions(lines), position); found >= 0 {
			return lines, found + 1, nil
		}
	}
	// The line is gone, or this is another server after a fail-over. Its time is all there is to go by.
	for start < len(lines) && lines[start][0] <= stamp {
		start++
	}
	return lines, start, nil
}

// positions names each line by its time, a checksum, and how many equal lines came before it.
func positions(lines []logLine) []string {
	names, seen := make([]string, len(lines)), map[string]int{}
	for i, line := range lines {
		name := fmt.Sprintf("%s %08x", line[0], crc32.ChecksumIEEE([]byte(line[1]+line[2])))
		names[i] = fmt.Sprint(name, " ", seen[name])
		seen[name]++
	}
	return names
}

// logEntries joins each error's heading to the next line of the same process.
func logEntries(lines []logLine, zone *time.Location) []connector.LogEntry {
	var entries []connector.LogEntry
	waiting := map[string]int{}
	for _, line := range lines {
		entry := connector.LogEntry{Process: line[1], Text: line[2]}
		entry.Time, _ = time.ParseInLocation(logTime, line[0], zone)
		if heading := errorHeading.FindStringSubmatch(entry.Text); heading != nil {
			entry.Number, entry.Severity, entry.State = session.Number(heading[1]), session.Number(heading[2]), session.Number(heading[3])
			waiting[entry.Process] = len(entries)
		} else if at, ok := waiting[entry.Process]; ok {
			entries[at].Text = entry.Text
			delete(waiting, entry.Process)
			continue
		}
		entries = append(entries, entry)
	}
	return entries
}
