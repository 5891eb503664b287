// Package slack posts messages to Slack, as a bot or through an incoming webhook.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/httpcall"
)

// Channel sends to Slack.
type Channel struct {
	client *httpcall.Client
	pace   httpcall.Pace
}

// New returns the channel.
func New() *Channel {
	return &Channel{httpcall.NewClient(), httpcall.Pace{Every: time.Second, Burst: 1}}
}

// finalErrors are about the message or its address. Others, such as a bad token, can be mended while it waits.
var finalErrors = []string{"channel_not_found", "user_not_found", "not_in_channel", "is_archived", "restricted_action", "invalid_blocks", "msg_too_long"}

// Send posts the message. Only a bot can thread.
func (c *Channel) Send(ctx context.Context, d notify.Delivery) (string, error) {
	target, err := d.Secrets.Reveal(d.Operator.Slack)
	if err != nil {
		return "", err
	}
	if err := c.pace.Wait(ctx, target); err != nil {
		return "", err
	}
	if !strings.Contains(target, "://") {
		return c.postAsBot(ctx, target, d)
	}
	text, blocks := render(d)
	_, err = c.client.Post(ctx, target, slack.WebhookMessage{Text: text, Blocks: &slack.Blocks{BlockSet: blocks}, UnfurlLinks: new(false)})
	return "", httpcall.RefuseOn(err, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusGone)
}

func (c *Channel) postAsBot(ctx context.Context, target string, d notify.Delivery) (string, error) {
	if d.Account.Token.IsZero() {
		return "", errors.New("no channel of type slack is defined")
	}
	token, err := d.Secrets.Reveal(d.Account.Token)
	if err != nil {
		return "", err
	}
	text, blocks := render(d)
	options := []slack.MsgOption{
		slack.MsgOptionText(text, false), slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMarkdown(),
	}
	// A thread names its channel, because the operator's may have changed since.
	parent, threaded := strings.CutPrefix(d.Thread, target+" ")
	if threaded {
		options = append(options, slack.MsgOptionTS(parent))
		if d.Action == notify.Resolve {
			options = append(options, slack.MsgOptionBroadcast())
		}
	}
	apiURL := strings.TrimRight(cmp.Or(d.Account.APIURL, slack.APIURL), "/") + "/"
	bot := slack.New(token, slack.OptionHTTPClient(c.client), slack.OptionAPIURL(apiURL))
	_, posted, err := bot.PostMessageContext(ctx, target, options...)
	if answer := (slack.SlackErrorResponse{}); errors.As(err, &answer) {
		if err = fmt.Errorf("post to %s: %w", target, err); slices.Contains(finalErrors, answer.Err) {
			err = notify.Refusal{Err: err}
		}
	}
	if threaded {
		return d.Thread, err
	}
	return target + " " + posted, err
}
