package notify

import (
	"fmt"
	"slices"

	"github.com/executive-sql/executive/internal/definition"
	"github.com/executive-sql/executive/internal/store"
)

// The definitions in the form that addressing needs, so that a storm decodes none of them.
var (
	operatorBook = store.Derive(Operators, readOperators)
	channelBook  = store.Derive(Channels, func(tx *store.Tx) accounts { return slices.Collect(Channels.All(tx)) })
)

type operators struct {
	byName   map[string]*contact
	failsafe []string
}

type contact struct {
	Operator
	addresses []Address
	watches   []watch
}

func readOperators(tx *store.Tx) operators {
	book := operators{byName: map[string]*contact{}}
	for record := range Operators.All(tx) {
		o := record.Spec
		book.byName[store.Fold(record.Name)] = &contact{o, o.addresses(record.Name), o.watches()}
		if o.Failsafe && o.enabled() {
			book.failsafe = append(book.failsafe, record.Name)
		}
	}
	return book
}

type accounts []definition.Record[Account]

func (all accounts) named(name string) (definition.Record[Account], bool) {
	for _, r := range all {
		if store.Fold(r.Name) == store.Fold(name) {
			return r, true
		}
	}
	return definition.Record[Account]{}, false
}

// choose returns the accounts to try for an address, in order: the one that is
// preferred by name, else the default, and then its fallbacks. An address that
// needs no account gets one that is empty.
func (all accounts) choose(to Address, preferred []string) (accounts, error) {
	kind := TypeSMTP
	if to.Medium == Slack {
		kind = TypeSlack
	} else if to.Medium != Email && to.Medium != Pager {
		return accounts{{}}, nil
	}
	ofKind := slices.DeleteFunc(slices.Clone(all), func(r definition.Record[Account]) bool { return r.Spec.Type != kind })
	if len(ofKind) == 0 {
		if to.Medium == Slack && to.To == "" {
			return accounts{{}}, nil // an incoming webhook
		}
		return nil, fmt.Errorf("no channel of type %s is defined", kind)
	}
	var chain accounts
	for next, ok := ofKind.first(preferred), true; ok; next, ok = ofKind.named(next.Spec.Fallback) {
		if _, looped := chain.named(next.Name); looped {
			break
		}
		chain = append(chain, next)
	}
	return chain, nil
}

// first never gives up: with several accounts and no default, a message through any is better than none.
func (all accounts) first(preferred []string) definition.Record[Account] {
	for _, name := range preferred {
		if r, ok := all.named(name); ok {
			return r
		}
	}
	if i := slices.IndexFunc(all, func(r definition.Record[Account]) bool { return r.Spec.Default }); i >= 0 {
		return all[i]
	}
	oldest := slices.SortedFunc(slices.Values(all), func(a, b definition.Record[Account]) int { return int(a.ID) - int(b.ID) })
	for _, r := range oldest {
		isBackup := func(other definition.Record[Account]) bool {
			return store.Fold(other.Spec.Fallback) == store.Fold(r.Name)
		}
		if !slices.ContainsFunc(all, isBackup) {
			return r
		}
	}
	return oldest[0]
}
