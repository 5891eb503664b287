package demo

import (
	"errors"
	"io"
	"net"
	"strings"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-smtp"

	"github.com/executive-sql/executive/web"
)

const maxMailBytes = 1 << 20

// serveMail runs a mail server on loopback that puts whatever it is sent in the inbox.
func serveMail(inbox *web.Inbox) (port int, stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, nil, err
	}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{inbox: inbox}, nil }))
	server.MaxMessageBytes = maxMailBytes
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = server.Serve(listener) // mail that cannot be delivered shows on the dashboard
	}()
	return listener.Addr().(*net.TCPAddr).Port, func() error {
		err := listener.Close()
		<-ended
		_ = server.Close() // it finds its listener closed, and ends the connections
		return err
	}, nil
}

// A mailSession is one connection to the mail server.
type mailSession struct {
	inbox *web.Inbox
	from  string
	to    []string
}

func (s *mailSession) Mail(from string, _ *smtp.MailOptions) error {
	s.from = from
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

// Data keeps the subject and the plain text.
func (s *mailSession) Data(r io.Reader) error {
	message, err := mail.CreateReader(r)
	if err != nil {
		return err
	}
	m := web.Mail{From: s.from, To: strings.Join(s.to, ", ")}
	if m.Subject, err = message.Header.Subject(); err != nil {
		return err
	}
	for m.Text == "" {
		part, err := message.NextPart()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if strings.HasPrefix(part.Header.Get("Content-Type"), "text/plain") {
			text, err := io.ReadAll(part.Body)
			if err != nil {
				return err
			}
			m.Text = string(text)
		}
	}
	s.inbox.Add(m)
	return nil
}

func (s *mailSession) Reset() { s.from, s.to = "", nil }

func (s *mailSession) Logout() error { return nil }
