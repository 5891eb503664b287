// Package webhook posts messages to programs, as Standard Webhooks specifies.
package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/executive-sql/executive/internal/eventlog"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/httpcall"
)

// Channel sends webhooks.
type Channel struct{ client *httpcall.Client }

// New returns the channel.
func New() *Channel { return &Channel{httpcall.NewClient()} }

// A Payload is the body of a webhook.
type Payload struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Data is what a webhook is about. The first six keys are always there, as null if need be.
type Data struct {
	Task  *string         `json:"task"`
	Run   *string         `json:"run"`
	Alert *string         `json:"alert"`
	Event *eventlog.Event `json:"event"`
	Count int             `json:"count"`
	URL   *string         `json:"url"`

	Title      string          `json:"title"`
	Text       string          `json:"text,omitempty"`
	Step       string          `json:"step,omitempty"`
	Error      string          `json:"error,omitempty"`
	Output     string          `json:"output,omitempty"`
	Facts      []notify.Fact   `json:"facts,omitempty"`
	Incident   string          `json:"incident,omitempty"`
	Action     notify.Action   `json:"action,omitempty"`
	RunDetails json.RawMessage `json:"run_details,omitempty"`
}

func payload(d notify.Delivery) Payload {
	data := Data{
		Task: orNull(d.Task), Alert: orNull(d.Alert), Event: d.Event, Count: d.Count, URL: orNull(d.URL),
		Title: d.Title, Text: d.Text, Step: d.Step, Error: d.Error, Output: d.Output, Facts: d.Facts,
		Incident: d.Incident, Action: d.Action, RunDetails: d.Run,
	}
	if d.RunID != 0 {
		data.Run = new(strconv.FormatUint(d.RunID, 10))
	}
	return Payload{d.Type, d.Time.UTC(), data}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Send posts the message. Every failure is tried again but 410, by which a receiver says that it is gone for good.
func (c *Channel) Send(ctx context.Context, d notify.Delivery) (string, error) {
	body, err := json.Marshal(payload(d))
	if err != nil {
		return "", notify.Refusal{Err: err}
	}
	_, err = c.post(ctx, d, body)
	return "", httpcall.RefuseOn(err, http.StatusGone)
}

// Ask posts a body of the caller's own, once, and returns the answer.
func (c *Channel) Ask(ctx context.Context, d notify.Delivery, body []byte) ([]byte, error) {
	answer, err := c.post(ctx, d, body)
	if len(answer) >= httpcall.MaxReply {
		return nil, fmt.Errorf("the answer is not below the limit of %d KB", httpcall.MaxReply>>10)
	}
	return answer, err
}

func (c *Channel) post(ctx context.Context, d notify.Delivery, body []byte) ([]byte, error) {
	url, err := d.Secrets.Reveal(d.Operator.Webhook.URL)
	if err != nil {
		return nil, err
	}
	header, err := headers(d, body)
	if err != nil {
		return nil, err
	}
	return c.client.Call(ctx, http.MethodPost, url, header, body)
}

func headers(d notify.Delivery, body []byte) (http.Header, error) {
	hook, header, now := d.Operator.Webhook, http.Header{}, time.Now()
	for name, value := range hook.Headers {
		text, err := d.Secrets.Reveal(value)
		if err != nil {
			return nil, err
		}
		header.Set(name, text)
	}
	header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if hook.Secret.IsZero() {
		return header, nil
	}
	text, err := d.Secrets.Reveal(hook.Secret)
	if err != nil {
		return nil, err
	}
	key, err := notify.SigningKey(text)
	if err != nil {
		return nil, err
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(d.ID, now, body)
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return header, err
}

// Ping makes one call of an outgoing heartbeat.
func (c *Channel) Ping(ctx context.Context, url string) error {
	_, err := c.client.Call(ctx, http.MethodGet, url, nil, nil)
	return err
}
