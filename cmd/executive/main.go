// Executive schedules tasks, queries across database servers, and tells the right people what happened.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/executive-sql/executive/internal/cli"
	"github.com/executive-sql/executive/internal/service"
)

func main() {
	keepHeadroom(struct{}{})
	go releaseWhenIdle()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	os.Exit(service.Host(signals, func() int { return cli.Run(os.Args[1:], signals) }))
}
