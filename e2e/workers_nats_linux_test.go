package e2e

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/tasks"
	"github.com/executive-sql/executive/internal/worker/wire"
)

func startNATS(t *testing.T, port int) *server.Server {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true})
	bintest.Must(t, err)
	t.Cleanup(s.Shutdown)
	if s.Start(); !s.ReadyForConnections(bintest.Patience) {
		t.Fatal("NATS did not start")
	}
	return s
}

func TestAnExistingNATSSeesNothingOfStepsAndMayLoseItsQueue(t *testing.T) {
	t.Parallel()
	broker, dir := startNATS(t, server.RANDOM_PORT), t.TempDir()
	listener, err := nats.Connect(broker.ClientURL())
	bintest.Must(t, err)
	defer listener.Close()
	var mu sync.Mutex
	var heard []byte
	_, err = listener.Subscribe("executive.>", func(msg *nats.Msg) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(append(heard, msg.Subject...), msg.Data...)
	})
	bintest.Must(t, err)
	bintest.Must(t, listener.Flush())

	y := yard{bintest.Start(t, "--workers", broker.ClientURL()), t, broker.ClientURL()}
	token := y.AddWorker("w")
	y.Apply(`tasks: {payroll: {overlap: parallel, steps: {worker: w, exec: "echo >> %s/ran; echo salaries; %s", env: {PASSWORD: s3cret-of-the-step}}}}`, dir, awaitFile(dir+"/ran-2"))
	bintest.StartWorker(t, token, "--connect", y.address, "--slots", "1")
	running := y.StartTask("payroll")
	y.awaitOutput(running, "salaries")
	queued := y.StartTask("payroll")
	bintest.Eventually(t, "a second ticket is queued", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return bytes.Count(heard, []byte(".queue.")) >= 2
	})

	port := broker.Addr().(*net.TCPAddr).Port
	broker.Shutdown()
	broker.WaitForShutdown()
	startNATS(t, port)
	bintest.Must(t, os.WriteFile(dir+"/ran-2", nil, 0o600))
	y.want(running, tasks.Succeeded)
	if y.want(queued, tasks.Succeeded); lines(dir+"/ran") != 2 {
		t.Errorf("two steps ran %d times", lines(dir+"/ran"))
	}
	mu.Lock()
	defer mu.Unlock()
	for _, text := range []string{"s3cret-of-the-step", "payroll", "salaries", `"nonce"`} {
		if bytes.Contains(heard, []byte(text)) {
			t.Errorf("NATS can read %s", text)
		}
	}
}

func TestAWorkerCanReachOnlyItsOwnWork(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	mine, _ := wire.ParseToken(y.AddWorker("mine"))
	theirs, _ := wire.ParseToken(y.AddWorker("theirs"))
	space, refusals := wire.SpaceOf(mine.Daemon), make(chan error, 10)
	connect := func(password string) (*nats.Conn, error) {
		return nats.Connect("tls://"+y.address, nats.Secure(&tls.Config{InsecureSkipVerify: true}), nats.TLSHandshakeFirst(), nats.Timeout(bintest.Patience),
			nats.UserInfo(mine.ID(), password), nats.CustomInboxPrefix(space.To(mine.ID())),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	}
	var conn *nats.Conn
	bintest.Eventually(t, "the daemon takes workers", func() bool {
		conn, _ = connect(mine.Password())
		return conn != nil
	})
	defer conn.Close()
	if _, err := connect(theirs.Password()); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("another worker's password gave %v", err)
	}
	for _, subject := range []string{">", space.To(theirs.ID()) + ".>", space.From("*"), space.Queue("*")} {
		_, err := conn.SubscribeSync(subject)
		bintest.Must(t, err)
		wantAll(t, "listening to "+subject, (<-refusals).Error(), "Permissions Violation")
	}
	for _, subject := range []string{
		space.From(theirs.ID()), space.Queue(wire.Consumer("mine")), "$JS.API.STREAM.PURGE." + space.Stream(),
		fmt.Sprintf("$JS.API.CONSUMER.MSG.NEXT.%s.%s", space.Stream(), wire.Consumer("theirs")),
	} {
		bintest.Must(t, conn.Publish(subject, nil))
		wantAll(t, "sending to "+subject, (<-refusals).Error(), "Permissions Violation")
	}

	// A token is of no use at another daemon, which is told nothing.
	stranger := bintest.StartWorker(t, wire.NewToken(make([]byte, len(mine.Daemon))).Text(), "--connect", y.address)
	bintest.Eventually(t, "the worker has refused the daemon", func() bool { return strings.Contains(stranger.Log(), "not the daemon that issued") })

	for step, want := range map[string]string{
		`{worker: mine, sql: SELECT 1}`:                      "a sql step needs a server",
		`{worker: mine, task: other}`:                        "task steps run on the daemon",
		`{worker: mine, copy: {query: SELECT 1, to: a.csv}}`: "a copy needs a from",
		`{worker: mine, every_worker: mine, exec: "true"}`:   "not both",
		`{every_worker: mine, exec: "true", output: n}`:      "no single value",
		`{worker: " mine", exec: "true"}`:                    "begin or end with a space",
		`{exec: "true", primary: true}`:                      "exec steps do not take this key",
	} {
		if _, err := y.Try("POST", "/apply", "tasks: {t: {steps: "+step+"}}", nil, "Content-Type", "application/yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", step, err, want)
		}
	}
	y.Apply("servers: {db: {url: 'postgres://app:secret@127.0.0.1:1/db'}}")
	editor := strings.TrimSpace(y.Output("token", "create", "ed", "--role", "editor"))
	if status, err := y.Try("PUT", "/tasks/t", `{"steps": {"worker": "mine", "server": "db", "sql": "SELECT 1"}}`, nil, "Authorization", "Bearer "+editor); status != 403 {
		t.Errorf("an editor sent a password to a worker: %d, %v", status, err)
	}
	for _, clash := range []string{`{"name": "MINE"}`, `{"name": "third", "labels": ["theirs"]}`} {
		if status, err := y.Try("POST", "/workers", clash, nil); status != 409 {
			t.Errorf("%s gave %d, %v", clash, status, err)
		}
	}
}
