package web

import (
	"slices"
	"sync"
	"time"
)

// inboxSize is how many mails an inbox keeps.
const inboxSize = 100

// An Inbox holds mail in memory and shows it on a page, for the demo.
type Inbox struct {
	mu    sync.Mutex
	mails []Mail
	count int
}

// A Mail is a message as its reader sees it.
type Mail struct {
	From, To, Subject, Text string

	number   int
	received time.Time
}

// ShowInbox adds an inbox to the menu. Call it before serving.
func (d *Dashboard) ShowInbox(inbox *Inbox) { d.inbox = inbox }

// Add puts a mail at the top.
func (in *Inbox) Add(m Mail) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.count++
	m.number, m.received = in.count, time.Now()
	in.mails = firstOf(slices.Insert(in.mails, 0, m), inboxSize)
}

// Mails returns the mail, newest first.
func (in *Inbox) Mails() []Mail {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.mails)
}

func (d *Dashboard) inboxPage(r request) (page, error) {
	if d.inbox == nil {
		return noPage(r)
	}
	return page{title: "Demo inbox", section: "inbox", body: inboxBody(d.inbox.Mails())}, nil
}
