// Package imap shows the folders of a mail account as tables of messages. It changes nothing, not even a message's flags.
package imap

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"mime"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-message/charset"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/internal/session"
)

// Driver opens imap:// and imaps:// URLs.
var Driver = connector.Driver{
	Schemes: []string{"imaps", "imap"},
	Open:    func(config connector.Config) (connector.Source, error) { return connector.Opened(Open(config)) },
}

// Source is a mail account. It is a connector.Scanner, and connects afresh for each call.
type Source struct {
	connector.WithoutSQL
	config  connector.Config
	address *session.Address
	// implicit says that TLS starts at once, rather than with STARTTLS.
	implicit bool
}

const caOption = "ca"

// Open checks the configuration.
func Open(config connector.Config) (*Source, error) {
	address, err := session.ParseAddress(config, nil, []string{caOption})
	if err != nil {
		return nil, err
	}
	s := &Source{config: config, address: address, implicit: strings.HasPrefix(strings.ToLower(config.URL), "imaps:")}
	switch {
	case address.Host == "" || address.Path != "":
		return nil, errors.New("a mailbox's URL names a user and a server: write imaps://user@host")
	case s.implicit && address.TLS == connector.TLSNone:
		return nil, errors.New("imaps:// is always encrypted: write imap:// to connect without TLS")
	case s.implicit:
		address.Port = cmp.Or(address.Port, "993")
	case address.TLS == "" && session.IsLocal(address.Host):
		address.TLS = connector.TLSNone
	}
	address.Port = cmp.Or(address.Port, "143")
	return s, nil
}

// connect signs in. The connection is closed when ctx ends, or by hangUp.
func (s *Source) connect(ctx context.Context) (client *imapclient.Client, hangUp func(), err error) {
	server := net.JoinHostPort(s.address.Host, s.address.Port)
	signIn, cancel := context.WithTimeout(ctx, s.address.Timeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(signIn, "tcp", server)
	if err != nil {
		return nil, nil, session.ConnectError(server, err, caOption)
	}
	abort := func() { _ = conn.Close() } // the call that was waiting reports it
	signedIn := context.AfterFunc(signIn, abort)
	if client, err = s.secure(signIn, conn); err == nil {
		err = client.Login(s.address.User, s.address.Password).Wait()
	}
	if !signedIn() || err != nil {
		abort()
		return nil, nil, session.ConnectError(server, cmp.Or(signIn.Err(), err), caOption)
	}
	stop := context.AfterFunc(ctx, abort)
	return client, func() { stop(); abort() }, nil
}

func (s *Source) secure(ctx context.Context, conn net.Conn) (*imapclient.Client, error) {
	options := &imapclient.Options{
		WordDecoder: &mime.WordDecoder{CharsetReader: charset.Reader},
		TLSConfig:   &tls.Config{ServerName: s.address.Host, InsecureSkipVerify: s.address.TLS == connector.TLSTrust},
	}
	if path := s.address.Options[caOption]; path != "" && path != "system" {
		if err := session.CheckFile(s.config, path); err != nil {
			return nil, err
		}
		certificates, err := os.ReadFile(path)
		if options.TLSConfig.RootCAs = x509.NewCertPool(); !options.TLSConfig.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no certificate", path))
		}
	}
	switch {
	case s.implicit:
		encrypted := tls.Client(conn, options.TLSConfig)
		if err := encrypted.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		return imapclient.New(encrypted, options), nil
	case s.address.TLS == connector.TLSNone:
		return imapclient.New(conn, options), nil
	}
	client, err := imapclient.NewStartTLS(conn, options)
	if _, refused := errors.AsType[*imap.Error](err); refused {
		err = fmt.Errorf("the server refused TLS: %w", err)
	}
	return client, err
}

// Ping signs in.
func (s *Source) Ping(ctx context.Context) (string, error) {
	_, err := s.folders(ctx)
	return "IMAP", err
}

// Tables lists the account's folders.
func (s *Source) Tables(ctx context.Context, _ string) (tables []connector.Entry, err error) {
	names, err := s.folders(ctx)
	for _, name := range names {
		tables = append(tables, connector.Entry{Name: connector.Name{Table: name}})
	}
	return tables, err
}

func (s *Source) folders(ctx context.Context) (names []string, err error) {
	client, hangUp, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer hangUp()
	folders, err := client.List("", "*", nil).Collect()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	for _, folder := range folders {
		if !slices.Contains(folder.Attrs, imap.MailboxAttrNoSelect) {
			names = append(names, folder.Mailbox)
		}
	}
	return names, nil
}

// Table describes a folder. All have the same columns.
func (s *Source) Table(ctx context.Context, name connector.Name) (*connector.Table, error) {
	names, err := s.folders(ctx)
	if err != nil {
		return nil, err
	}
	at, err := connector.Match("folder", name.Table, names)
	if err != nil {
		return nil, err
	}
	table := &connector.Table{Name: connector.Name{Table: names[at]}, RowEstimate: -1, Keys: []connector.Key{{Columns: []string{"uid"}, Primary: true}}}
	for _, c := range columns {
		table.Columns = append(table.Columns, connector.Column{Column: c})
	}
	return table, nil
}

// Close has nothing to close.
func (s *Source) Close() error { return nil }
