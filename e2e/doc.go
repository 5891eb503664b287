// Package e2e holds the tests that drive the real binary against real servers.
package e2e
