package session

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/executive-sql/executive/internal/queryengine/connector"
)

// Field returns one column of the rows that Texts gives.
func Field(rows [][]string, i int) []string {
	values := make([]string, len(rows))
	for n, row := range rows {
		values[n] = row[i]
	}
	return values
}

// Pick returns the rows whose field i matches a name, as connector.Match does.
func Pick(noun, name string, rows [][]string, i int) ([][]string, error) {
	at, err := connector.Match(noun, name, Field(rows, i))
	if err != nil {
		return nil, err
	}
	var picked [][]string
	for _, row := range rows {
		if row[i] == rows[at][i] {
			picked = append(picked, row)
		}
	}
	return picked, nil
}

// PickTable chooses among rows of database, schema, table, view flag, id, row estimate, and the schema's rank among
// those searched by default, in the order of that rank. It returns the table, as yet without columns, and its id.
func PickTable(name connector.Name, found [][]string) (table *connector.Table, id string, err error) {
	if name.Schema == "" {
		found = slices.DeleteFunc(found, func(row []string) bool { return row[6] == "" })
	} else if found, err = Pick("schema", name.Schema, found, 1); errors.Is(err, connector.ErrNotFound) {
		return nil, "", fmt.Errorf("table %q %w in schema %q", name.Table, connector.ErrNotFound, name.Schema)
	} else if err != nil {
		return nil, "", err
	}
	if found, err = Pick("table", name.Table, found, 2); err != nil {
		return nil, "", err
	}
	row := found[0]
	name = connector.Name{Database: row[0], Schema: row[1], Table: row[2]}
	return &connector.Table{Name: name, View: Flag(row[3]), RowEstimate: Estimate(row[5])}, row[4], nil
}

// Number reads a whole number from a catalogue. NULL is 0.
func Number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Flag reads a truth value from a catalogue. NULL is false.
func Flag(text string) bool { return text == "1" || text == "t" }

// Estimate reads a number of rows from a catalogue. NULL is -1.
func Estimate(text string) int64 {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	return -1
}

// Keys gathers rows of index, primary flag and column, in that order, into keys.
// An index with an unnamed part, such as an expression, is left out.
func Keys(rows [][]string) []connector.Key {
	var keys []connector.Key
	for len(rows) > 0 {
		index, key, whole := rows[0][0], connector.Key{Primary: Flag(rows[0][1])}, true
		for ; len(rows) > 0 && rows[0][0] == index; rows = rows[1:] {
			key.Columns, whole = append(key.Columns, rows[0][2]), whole && rows[0][2] != ""
		}
		if whole {
			keys = append(keys, key)
		}
	}
	return keys
}

// Entries reads rows of database, schema, table and view flag.
func Entries(rows [][]string, err error) ([]connector.Entry, error) {
	entries := make([]connector.Entry, len(rows))
	for i, row := range rows {
		entries[i] = connector.Entry{Name: connector.Name{Database: row[0], Schema: row[1], Table: row[2]}, View: Flag(row[3])}
	}
	return entries, err
}
