package trino

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine/connector"
	"github.com/executive-sql/executive/internal/queryengine/connector/connectortest"
)

// mock serves a coordinator's answers in turn, over TLS. An answer that is a number is a status.
func mock(t *testing.T, answers ...any) (address string, posts *atomic.Int32) {
	var served atomic.Int32
	posts = &atomic.Int32{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "right" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if answer := answers[min(int(served.Add(1)), len(answers))-1]; answer == fmt.Sprint(answer) {
			fmt.Fprint(w, answer)
		} else {
			w.WriteHeader(answer.(int))
		}
	}))
	t.Cleanup(server.Close)
	return "trino://ann@" + server.Listener.Addr().String() + "/c/s", posts
}

const (
	// The host is one that the coordinator knows itself by, behind a proxy.
	queued   = `{"id": "q", "nextUri": "http://coordinator.invalid/v1/statement/queued/q/1"}`
	firstRow = `{"id": "q", "nextUri": "/v1/statement/executing/q/2", "columns": [{"name": "n", "type": "bigint"}], "data": [[9007199254740993]]}`
	lastRow  = `{"id": "q", "columns": [{"name": "n", "type": "bigint"}], "data": [[null]], "warnings": [{"message": "hello"}]}`
)

func TestAResultIsWholeOrAnError(t *testing.T) {
	for want, answers := range map[string][]any{
		"[n] 9007199254740993 NULL !hello (2)": {queued, http.StatusBadGateway, firstRow, lastRow},
		"outcome is unknown":                   {queued, firstRow, http.StatusGone},
		"DIVISION_BY_ZERO: by zero":            {queued, firstRow, `{"id": "q", "error": {"message": "by zero", "errorCode": 8, "errorName": "DIVISION_BY_ZERO"}}`},
		"does not match its columns":           {queued, firstRow, `{"id": "q", "data": [[1, 2]]}`},
		"the answer is not one of Trino":       {`{}`},
		"answered 503":                         {http.StatusServiceUnavailable},
	} {
		address, posts := mock(t, answers...)
		source := connectortest.Open(t, Open, connector.Config{URL: address, Password: "right", TLS: connector.TLSTrust})
		if got := connectortest.Output(t, source, connector.Script{Text: "SELECT n"}); !strings.Contains(got, want) || posts.Load() != 1 {
			t.Errorf("got %q after %d statements, want %q", got, posts.Load(), want)
		}
	}
}

func TestAPasswordGoesOnlyOverTLSAndIntoNoError(t *testing.T) {
	address, _ := mock(t, lastRow)
	for tls, want := range map[connector.TLS]string{connector.TLSTrust: "401", connector.TLSVerify: "ssl-ca=FILE", connector.TLSNone: "only over TLS"} {
		_, err := connectortest.Open(t, Open, connector.Config{URL: address, Password: "wrong-one", TLS: tls}).Ping(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "wrong-one") || errors.Is(err, connector.ErrConnectionLost) {
			t.Errorf("with tls %s: %v", tls, err)
		}
	}
}

func TestANamedZoneBecomesItsOffsetUnlessThatIsInDoubt(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-31 10:00:00.5 UTC":            "2027-01-31 10:00:00.5 +00:00",
		"2027-01-31 10:00:00 -03:30":           "2027-01-31 10:00:00 -03:30",
		"2027-10-31 01:59:59 Europe/Berlin":    "2027-10-31 01:59:59 +02:00",
		"2027-10-31 02:00:00 Europe/Berlin":    "",
		"2027-10-31 03:00:00 Europe/Berlin":    "2027-10-31 03:00:00 +01:00",
		"2027-03-14 03:00:00 America/New_York": "2027-03-14 03:00:00 -04:00",
		"1800-01-01 00:00:00 Europe/Berlin":    "",
		"2027-01-31 10:00:00 Mars/Olympus":     "",
		"":                                     "",
	} {
		if got, err := withOffset(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q, %v", text, got, err)
		}
	}
}
