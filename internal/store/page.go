package store

import (
	"bytes"
	"encoding/base64"
	"iter"

	"github.com/executive-sql/executive/internal/fault"
)

// The sizes of a page of a list.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// A Page asks for part of a list.
type Page struct {
	Limit  int    // DefaultLimit when zero
	Cursor string // the Next of the page before
}

// A List is one page of items. Next is empty on the last.
type List[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// Paginate fills one page from the items that scan yields for r, resuming at the page's cursor.
func Paginate[T any](page Page, r Range, scan func(Range) iter.Seq2[Key, T]) (List[T], error) {
	list := List[T]{Items: []T{}}
	if page.Limit < 0 || page.Limit > MaxLimit {
		return list, fault.Invalid.Errorf("limit %d is not between 1 and %d", page.Limit, MaxLimit)
	}
	if page.Limit == 0 {
		page.Limit = DefaultLimit
	}
	if page.Cursor != "" {
		after, err := base64.RawURLEncoding.DecodeString(page.Cursor)
		if err != nil || !bytes.HasPrefix(after, r.Prefix) {
			return list, fault.Invalid.Errorf("cursor %q did not come from this list", page.Cursor)
		}
		r.After = after
	}
	var last Key
	for key, item := range scan(r) {
		if len(list.Items) == page.Limit {
			list.Next = base64.RawURLEncoding.EncodeToString(last)
			break
		}
		list.Items, last = append(list.Items, item), key
	}
	return list, nil
}

// List returns one page of the entries in r that keep accepts. A nil keep accepts all.
func (t Table[T]) List(tx *Tx, r Range, page Page, keep func(T) bool) (List[T], error) {
	return Paginate(page, r, func(r Range) iter.Seq2[Key, T] {
		return func(yield func(Key, T) bool) {
			for key, value := range t.Scan(tx, r) {
				if (keep == nil || keep(value)) && !yield(key, value) {
					return
				}
			}
		}
	})
}
