// Package bench measures the real binary beside its peers and the floors, on
// durable servers. "make bench" runs it, and docs/speed.md says how to read it.
package bench
