package notifytest

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// SMTP is a real mail server.
type SMTP struct {
	Inbox[Mail]
	Faults
	Host string
	Port int
	// CA is the PEM text that verifies the server, if it has TLS.
	CA string

	options SMTPOptions
	closing <-chan struct{}
}

// SMTPOptions say what the server demands. The zero value takes any mail, unencrypted.
type SMTPOptions struct {
	TLS string // "starttls" or "implicit"
	// Username demands a sign-in, with Password or with the OAuth2 access Token.
	Username, Password, Token string
	MaxSize                   int64
	// Refuse lists the recipients that get a 550.
	Refuse []string
}

// A Mail is one that arrived, decoded.
type Mail struct {
	// From and To are the envelope's.
	From                    string
	To                      []string
	ID, Subject, Text, HTML string
	Header                  mail.Header
	Attachments             map[string][]byte
	Encrypted               bool
}

// NewSMTP starts a mail server.
func NewSMTP(t testing.TB, o SMTPOptions) *SMTP {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &SMTP{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, options: o, closing: t.Context().Done()}
	server := smtp.NewServer(smtp.BackendFunc(func(c *smtp.Conn) (smtp.Session, error) {
		if !s.admit(s.closing) {
			return nil, errors.Join(errors.New("down"), c.Conn().Close())
		}
		return &session{server: s, conn: c}, nil
	}))
	server.Domain, server.MaxMessageBytes, server.AllowInsecureAuth = "localhost", o.MaxSize, o.TLS == ""
	server.ErrorLog = log.New(io.Discard, "", 0)
	if o.TLS != "" {
		server.TLSConfig, s.CA = loopbackCertificate()
	}
	if o.TLS == "implicit" {
		listener = tls.NewListener(listener, server.TLSConfig)
	}
	go func() { _ = server.Serve(listener) }() // it ends with the listener
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return s
}

func loopbackCertificate() (*tls.Config, string) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	return &tls.Config{Certificates: lender.TLS.Certificates}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))
}

// Channel returns the definition of a channel that sends through this server, as one line of YAML, with more keys added.
func (s *SMTP) Channel(more ...string) string {
	keys := fmt.Sprintf("type: smtp, host: %s, port: %d, from: executive@example.com, tls: none", s.Host, s.Port)
	if s.CA != "" {
		keys = strings.TrimSuffix(keys, "none") + fmt.Sprintf("%s, ca: %q", s.options.TLS, s.CA)
	}
	return "{" + strings.Join(append([]string{keys}, more...), ", ") + "}"
}

type session struct {
	server   *SMTP
	conn     *smtp.Conn
	signedIn bool
	mail     Mail
}

func (s *session) AuthMechanisms() []string {
	if s.server.options.Token != "" {
		return []string{"XOAUTH2"}
	}
	return []string{sasl.Plain}
}

func (s *session) Auth(string) (sasl.Server, error) { return s, nil }

// Next checks a sign-in, which both mechanisms make in one step.
func (s *session) Next(response []byte) (challenge []byte, done bool, err error) {
	o := s.server.options
	want := "\x00" + o.Username + "\x00" + o.Password
	if o.Token != "" {
		want = "user=" + o.Username + "\x01auth=Bearer " + o.Token + "\x01\x01"
	}
	if response == nil {
		return nil, false, nil
	}
	if s.signedIn = o.Username == "" || string(response) == want; !s.signedIn {
		return nil, true, smtp.ErrAuthFailed
	}
	return nil, true, nil
}

func (s *session) Mail(from string, _ *smtp.MailOptions) error {
	if s.server.options.Username != "" && !s.signedIn {
		return smtp.ErrAuthRequired
	}
	_, encrypted := s.conn.TLSConnectionState()
	s.mail = Mail{From: from, Encrypted: encrypted, Attachments: map[string][]byte{}}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	if slices.Contains(s.server.options.Refuse, to) {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such user"}
	}
	s.mail.To = append(s.mail.To, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err == nil {
		err = s.mail.decode(data)
	}
	if err == nil {
		s.server.Add(s.mail)
	}
	return err
}

func (s *session) Reset()        {}
func (s *session) Logout() error { return nil }

func (m *Mail) decode(data []byte) error {
	r, err := mail.CreateReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	m.Header, m.ID = r.Header, r.Header.Get("Message-ID")
	if m.Subject, err = r.Header.Subject(); err != nil {
		return err
	}
	for {
		part, err := r.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		body, err := io.ReadAll(part.Body)
		if err != nil {
			return err
		}
		text := strings.ReplaceAll(string(body), "\r\n", "\n")
		if file, ok := part.Header.(*mail.AttachmentHeader); ok {
			name, _ := file.Filename() // a file without a name is kept under ""
			m.Attachments[name] = body
		} else if strings.HasPrefix(part.Header.Get("Content-Type"), "text/html") {
			m.HTML = text
		} else {
			m.Text = text
		}
	}
}
