package local

import (
	"context"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// interruptWhenDone stops the connection's work once ctx ends, until the function that it returns is called.
// It repeats the interrupt because DuckDB forgets one that arrives before a statement starts.
func (c *Conn) interruptWhenDone(ctx context.Context) (finish func()) {
	finished, stopped := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		for {
			duckdb.Interrupt(c.conn)
			select {
			case <-finished:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	})
	return func() {
		if !unwatch() {
			close(finished)
			<-stopped
		}
	}
}
