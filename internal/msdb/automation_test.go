package msdb_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func TestAMethodReachesAWebhookAndGetsItsAnswer(t *testing.T) {
	c := start(t)
	signer, err := standardwebhooks.NewWebhookRaw([]byte("shared-secret"))
	must(t, err)
	bodies := make(chan string, 10)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		switch text := string(body); {
		case signer.Verify(body, r.Header) != nil, strings.Contains(text, "Break"):
			http.Error(w, "out of order", http.StatusBadGateway)
		case strings.Contains(text, "Budget"):
			fmt.Fprint(w, `{"left": 12.50}`)
		default:
			fmt.Fprintln(w, 7)
		}
	}))
	defer service.Close()
	c.Apply(fmt.Sprintf("operators: {Budget.Callback: {webhook: {url: %q, secret: shared-secret}}}", service.URL))
	const create = "DECLARE @o int, @hr int, @answer varchar(255) EXEC @hr = sp_OACreate 'budget.callback', @o OUT "

	c.want("0|7", create+`EXEC sp_OASetProperty @o, 'Caller', 'close_books'
		EXEC @hr = sp_OAMethod @o, 'Notify', 32, 'Completed', @answer OUT EXEC sp_OADestroy @o SELECT @hr, @answer`)
	contains(t, <-bodies, `"type":"object.called"`, `"method":"Notify","args":[32,"Completed"],"named":{},"properties":{"Caller":"close_books"}`)

	c.want("12.50", create+"EXEC sp_OAMethod @o, 'Budget', NULL, @year = 2027 EXEC sp_OAGetProperty @o, 'Left', @answer OUT SELECT @answer")
	contains(t, <-bodies, `"args":[],"named":{"year":2027}`)

	contains(t, c.ask(create+"EXEC @hr = sp_OAMethod @o, 'Break' EXEC sp_OAGetErrorInfo @o, NULL, @answer OUT SELECT CAST(@hr AS binary(4)), @answer"),
		"0x80004005|", "502", "out of order")
	c.want("1", create+"EXEC sp_OADestroy @o EXEC @hr = sp_OAMethod @o, 'Notify' SELECT ABS(SIGN(@hr))")
	unknown := c.run("DECLARE @o int, @hr int EXEC @hr = sp_OACreate 'WScript.Shell', @o OUT EXEC sp_displayoaerrorinfo @o, @hr SELECT CAST(@hr AS binary(4))")
	contains(t, strings.Join(append(unknown.rows, unknown.messages...), " "), "0x800401F3 ", `none named "WScript.Shell"`)
}
