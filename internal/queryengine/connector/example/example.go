// Package example is the connector that the guide walks through. Its one table, days, is a year's calendar.
package example

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/types"
)

// Driver opens URLs such as calendar:2027.
var Driver = connector.Driver{Schemes: []string{"calendar"}, Open: open}

type source struct {
	connector.WithoutSQL
	year int
}

func open(config connector.Config) (connector.Source, error) {
	_, text, _ := strings.Cut(config.URL, ":")
	year, err := strconv.Atoi(text)
	if err != nil || year < 1 || year > 9999 {
		return nil, errors.New("a calendar's URL names a year, as in calendar:2027")
	}
	return &source{year: year}, nil
}

var days = connector.Table{Name: connector.Name{Table: "days"}, RowEstimate: 365, Columns: []connector.Column{
	{Column: types.Column{Name: "day", Type: types.Of(types.Date)}},
	{Column: types.Column{Name: "weekday", Type: types.Sized(types.NVarChar, 9).Collate(types.DefaultCollation)}},
}}

func (s *source) Ping(context.Context) (string, error) { return "calendar", nil }

func (s *source) Close() error { return nil }

func (s *source) Tables(context.Context, string) ([]connector.Entry, error) {
	return []connector.Entry{{Name: days.Name}}, nil
}

func (s *source) Table(_ context.Context, name connector.Name) (*connector.Table, error) {
	if _, err := connector.Match("table", name.Table, []string{days.Name.Table}); err != nil {
		return nil, err
	}
	return &days, nil
}

func (s *source) Scan(_ context.Context, _ *connector.Table, columns []types.Column) (connector.Rows, error) {
	var rows [][]types.Value
	for day := time.Date(s.year, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() == s.year; day = day.AddDate(0, 0, 1) {
		rows = append(rows, connector.Pick(map[string]types.Value{
			"day":     types.NewTime(types.Of(types.Date), day),
			"weekday": types.NewText(day.Weekday().String()),
		}, columns))
	}
	return connector.RowsOf(columns, rows...), nil
}
