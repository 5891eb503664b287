package bintest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/executive-sql/executive/internal/store"
	"github.com/executive-sql/executive/internal/tasks"
)

// Client keeps connections open, as a program that calls the API often would.
var Client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: 2 * Patience}

// Try makes a call under /api/v1 and decodes a successful reply into out, unless that is nil. A *string takes it as text.
// Headers are names and values in turn. Any goroutine may call it.
func (d *Daemon) Try(method, path, body string, out any, headers ...string) (status int, err error) {
	request, err := http.NewRequest(method, d.URL+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+d.Token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := Client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch text, isText := out.(*string); {
	case err == nil && response.StatusCode >= 300:
		err = fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	case isText:
		*text = string(reply)
	case err == nil && out != nil:
		err = json.Unmarshal(reply, out)
	}
	return response.StatusCode, err
}

// Call is Try for a call that must succeed.
func (d *Daemon) Call(method, path, body string, out any) int {
	d.t.Helper()
	status, err := d.Try(method, path, body, out)
	Must(d.t, err)
	return status
}

// All returns every item of a list, whose path may have a query.
func All[T any](d *Daemon, path string) (items []T) {
	d.t.Helper()
	path, query, _ := strings.Cut(path, "?")
	for cursor := ""; ; {
		var page store.List[T]
		d.Call("GET", path+"?limit=1000&cursor="+url.QueryEscape(cursor)+"&"+query, "", &page)
		if items, cursor = append(items, page.Items...), page.Next; cursor == "" {
			return items
		}
	}
}

// Runs returns a task's history, newest first.
func (d *Daemon) Runs(task string) []tasks.Run {
	d.t.Helper()
	return All[tasks.Run](d, "/runs?task="+url.QueryEscape(task))
}

// RunLog returns a run's output.
func (d *Daemon) RunLog(id uint64) (log string) {
	d.t.Helper()
	d.Call("GET", fmt.Sprintf("/runs/%d/log", id), "", &log)
	return log
}

// StartTask asks for a run, and returns it as it was acknowledged.
func (d *Daemon) StartTask(task string) (run tasks.Run) {
	d.t.Helper()
	d.Call("POST", "/tasks/"+url.PathEscape(task)+"/runs", "", &run)
	return run
}

// RunTask starts a task and returns its run once it has ended.
func (d *Daemon) RunTask(task string) tasks.Run {
	d.t.Helper()
	return d.Await(d.StartTask(task).ID)
}

// Await returns a run once it has ended.
func (d *Daemon) Await(id uint64) (run tasks.Run) {
	d.t.Helper()
	Eventually(d.t, fmt.Sprintf("run %d has ended", id), func() bool {
		d.Call("GET", fmt.Sprintf("/runs/%d", id), "", &run)
		return run.Status.Ended()
	})
	return run
}

// IsQuiet reports whether no run is queued or running.
func (d *Daemon) IsQuiet() bool {
	d.t.Helper()
	// A queued run can start between two looks, and the end of a run can queue another.
	for _, status := range []string{"running", "queued", "running"} {
		var page store.List[json.RawMessage]
		if d.Call("GET", "/runs?limit=1&status="+status, "", &page); len(page.Items) > 0 {
			return false
		}
	}
	return true
}
