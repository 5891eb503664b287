package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"time"

	"github.com/executive-sql/executive/internal/certs"
	"github.com/executive-sql/executive/internal/cluster"
	"github.com/executive-sql/executive/internal/secret"
	"github.com/executive-sql/executive/internal/tds"
)

// TDSConfig says how the daemon serves SQL Server's clients.
type TDSConfig struct {
	// Listen is the address. With none, they are not served.
	Listen string
	// CertFile and KeyFile are in PEM. Without them, the certificate is the API's, or else the data folder's own.
	CertFile, KeyFile string
	// AllowPlaintext, LoginTime and MaxStrangers are as in tds.Server, and zero means the default.
	AllowPlaintext bool
	LoginTime      time.Duration
	MaxStrangers   int
}

// A tdsDoor is the endpoint between Open and Run.
type tdsDoor struct {
	listener    net.Listener
	certificate *certs.Pair
}

func (a *App) bindTDS() (err error) {
	if a.TDS.Listen == "" {
		return nil
	}
	switch {
	case a.TDS.CertFile != "":
		a.tds.certificate, err = certs.Load(a.TDS.CertFile, a.TDS.KeyFile)
	case a.https.certificate != nil:
		a.tds.certificate = a.https.certificate
	default:
		if _, err = tds.OwnCertificate(a.Dir); err == nil {
			a.tds.certificate, err = certs.Load(a.Dir.TDSCertificate(), a.Dir.TDSKey())
		}
	}
	if err != nil {
		return fmt.Errorf("serve TDS: %w", err)
	}
	if a.tds.listener, err = net.Listen("tcp", a.TDS.Listen); err != nil {
		return fmt.Errorf("%w; name another address with --tds", err)
	}
	return nil
}

// TDSAddress is where SQL Server's clients are served, or empty.
func (a *App) TDSAddress() string {
	if a.tds.listener == nil {
		return ""
	}
	return a.tds.listener.Addr().String()
}

func (a *App) serveTDS(ctx context.Context) error {
	server := &tds.Server{
		Auth: a.Auth, SQL: a.SQL, Secrets: a.Secrets, Certificate: a.tds.certificate.Get, AllowPlaintext: a.TDS.AllowPlaintext,
		LoginTime: cmp.Or(a.TDS.LoginTime, tds.DefaultLoginTime), MaxStrangers: cmp.Or(a.TDS.MaxStrangers, tds.DefaultMaxStrangers),
	}
	if a.node != nil {
		server.Secrets = new(secret.Keeper) // this server sees none
		server.Relay = func(ctx context.Context, client net.Addr) (net.Conn, error) {
			return a.node.Dial(ctx, cluster.TDSDoor, client)
		}
	}
	return server.Serve(ctx, a.tds.listener)
}

// serveRelayedTDS runs the sessions of every node's clients, whose TLS those nodes have seen to.
func (a *App) serveRelayedTDS(ctx context.Context) {
	server := &tds.Server{
		Auth: a.Auth, SQL: a.SQL, Secrets: a.Secrets, AllowPlaintext: true, LoginTime: tds.DefaultLoginTime, MaxStrangers: tds.DefaultMaxStrangers,
	}
	_ = server.Serve(ctx, a.term.Listen(cluster.TDSDoor)) // it fails only once the node has closed its port
}
