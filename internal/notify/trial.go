package notify

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/fault"
	"github.com/executive-sql/executive/internal/store"
)

// A TestResult says whether a test message reached one address.
type TestResult struct {
	Address
	OK bool `json:"ok"`
	// Channel is the account that it left through, which may be a fallback.
	Channel string `json:"channel,omitempty"`
	Error   string `json:"error,omitempty"`
}

// SendTest tries each address of an operator once, now, whatever its duty hours.
func (s *Service) SendTest(ctx context.Context, p auth.Principal, operator string) ([]TestResult, error) {
	if err := p.Require(auth.Operator, "send a test message"); err != nil {
		return nil, err
	}
	all, err := store.Read(s.db, func(tx *store.Tx) ([]Address, error) {
		record, err := Operators.Find(tx, operator)
		return record.Spec.addresses(record.Name), err
	})
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fault.Invalid.Errorf("operator %q has no address", operator)
	}
	m := Message{
		Type: Test, Title: "Test message from Executive", Path: "/",
		Text: fmt.Sprintf("%s sent this to check that operator %q can be reached. Nothing is wrong.", p.Name, all[0].Operator),
	}.prepared(s.keeper.Mask)
	results := make([]TestResult, len(all))
	var sends sync.WaitGroup
	for i, to := range all {
		sends.Go(func() { results[i] = s.try(ctx, to, m) })
	}
	sends.Wait()
	return results, nil
}

func (s *Service) try(ctx context.Context, to Address, m Message) TestResult {
	var sent receipt
	p, err := store.Read(s.db, func(tx *store.Tx) (parcel, error) { return s.pack(tx, newMessageID(), to, m) })
	if err == nil {
		sent, err = s.send(ctx, p)
	}
	if err != nil {
		return TestResult{Address: to, Error: s.describe(err)}
	}
	return TestResult{Address: to, OK: true, Channel: sent.channel}
}

func newMessageID() string { return "msg_" + rand.Text() }
