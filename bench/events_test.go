package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/executive-sql/executive/internal/app/bintest"
	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/store/storetest"
)

// An eventTaker is Executive or Alertmanager, with some rules of which the first calls a webhook.
type eventTaker struct {
	pid int
	// event writes one event as JSON. A rule's number makes it match that rule.
	event func(rule, serial int) string
	post  func(body string) error
}

func eachEventTaker(b *testing.B, rules int, measure func(b *testing.B, taker eventTaker, called <-chan time.Time)) {
	for name, start := range map[string]func(*testing.B, int, string) eventTaker{"executive": startExecutive, "alertmanager": startAlertmanager} {
		b.Run(name, func(b *testing.B) {
			called := make(chan time.Time, 1)
			receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				select {
				case called <- time.Now():
				default:
				}
			}))
			defer receiver.Close()
			measure(b, start(b, rules, receiver.URL), called)
		})
	}
}

// Half of Executive's rules match on a number, and half on text.
func startExecutive(b *testing.B, rules int, webhook string) eventTaker {
	var alerts strings.Builder
	for i := 1; i < rules; i++ {
		match := fmt.Sprintf("number: %d", 60000+i)
		if i%2 == 0 {
			match = fmt.Sprintf("text: on volume %d is", i)
		}
		fmt.Fprintf(&alerts, "  rule-%d: {match: {%s}, notify: app}\n", i, match)
	}
	d := bintest.Start(b)
	d.Apply("operators: {app: {webhook: %q}}\nalerts:\n  rule-0: {match: {number: 60000}, notify: app}\n%s", webhook, alerts.String())
	return eventTaker{
		pid: d.PID(),
		event: func(rule, serial int) string {
			return fmt.Sprintf(`{"number":%d,"severity":10,"server":"db%d","message":"The log on volume %d is growing, at block %d"}`, 60000+rule, serial%40, rule, serial)
		},
		post: func(body string) error {
			_, err := d.Try("POST", "/events", body, nil)
			return err
		},
	}
}

func startAlertmanager(b *testing.B, rules int, webhook string) eventTaker {
	config := fmt.Sprintf("receivers: [{name: none}, {name: app, webhook_configs: [{url: %q}]}]\nroute:\n  receiver: none\n  routes:\n", webhook)
	for i := range rules {
		config += fmt.Sprintf("  - {matchers: ['number=\"%d\"'], receiver: app, group_by: [block], group_wait: 0s}\n", 60000+i)
	}
	folder := b.TempDir()
	bintest.Must(b, os.WriteFile(filepath.Join(folder, "config.yml"), []byte(config), 0o600))
	address := freeAddress(b).String()
	cmd := exec.Command(peer(b, "prometheus-alertmanager"), "--config.file", filepath.Join(folder, "config.yml"),
		"--storage.path", folder, "--web.listen-address", address, "--cluster.listen-address=")
	bintest.Must(b, cmd.Start())
	b.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	post := func(body string) error {
		response, err := bintest.Client.Post("http://"+address+"/api/v2/alerts", "application/json", strings.NewReader(body))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if reply, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", response.Status, reply)
		}
		return nil
	}
	bintest.Eventually(b, "Alertmanager is ready", func() bool { return post("[]") == nil })
	return eventTaker{pid: cmd.Process.Pid, post: post, event: func(rule, serial int) string {
		return fmt.Sprintf(`{"labels":{"number":"%d","server":"db%d","block":"%d"},"annotations":{"message":"The log on volume %d is growing"}}`, 60000+rule, serial%40, serial, rule)
	}}
}

func BenchmarkEventToWebhook(b *testing.B) {
	eachEventTaker(b, 1, func(b *testing.B, taker eventTaker, called <-chan time.Time) {
		serial := 0
		report(b, "ms", ms(median(500, func() time.Duration {
			time.Sleep(2 * time.Millisecond)
			serial++
			begun := time.Now()
			bintest.Must(b, taker.post("["+taker.event(0, serial)+"]"))
			return (<-called).Sub(begun)
		})))
	})
	b.Run("one store commit", func(b *testing.B) {
		commit := oneCommit(b)
		report(b, "ms", ms(median(500, func() time.Duration {
			time.Sleep(2 * time.Millisecond)
			return commit()
		})))
	})
}

// oneCommit measures the smallest durable write.
func oneCommit(b *testing.B) func() time.Duration {
	disk, counter := storetest.Open(b), store.NewValue[int64]("counter")
	return timed(func() {
		bintest.Must(b, disk.Update(b.Context(), func(tx *store.Tx) error {
			counter.Put(tx, time.Now().UnixNano())
			return nil
		}))
	})
}

// One event in a thousand matches a rule, and calls the webhook.
func BenchmarkEventsTakenIn(b *testing.B) {
	const rules, perRequest, clients, span = 1000, 100, 8, 10 * time.Second
	eachEventTaker(b, rules, func(b *testing.B, taker eventTaker, _ <-chan time.Time) {
		bodies := make([]string, 2000)
		for i := range bodies {
			events := make([]string, perRequest)
			for j := range events {
				serial, rule := i*perRequest+j, rules+j
				if serial%1000 == 0 {
					rule = serial / 1000 * 7 % rules
				}
				events[j] = taker.event(rule, serial)
			}
			bodies[i] = "[" + strings.Join(events, ",") + "]"
		}
		var requests atomic.Int64
		var wg sync.WaitGroup
		begun := time.Now()
		for range clients {
			wg.Go(func() {
				for time.Since(begun) < span {
					if err := taker.post(bodies[int(requests.Add(1))%len(bodies)]); err != nil {
						b.Error(err)
						return
					}
				}
			})
		}
		time.Sleep(span / 2)
		report(b, "halfway-heap-MB", memoryMB(b, taker.pid, "RssAnon"))
		wg.Wait()
		report(b, "events/s", float64(requests.Load()*perRequest)/time.Since(begun).Seconds())
		report(b, "heap-MB", memoryMB(b, taker.pid, "RssAnon"))
	})
}
