package email_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/executive-sql/executive/internal/auth"
	"github.com/executive-sql/executive/internal/notify"
	"github.com/executive-sql/executive/internal/notify/notifytest"
)

func report(t *testing.T, server notifytest.SMTPOptions, mail notify.Mail) ([]notifytest.Mail, []notify.Notification) {
	s := notifytest.NewSMTP(t, server)
	o := start(t, s.Channel())
	mail.To = append(mail.To, "dba")
	if _, err := o.SendMail(t.Context(), auth.System, mail); err != nil {
		t.Fatal(err)
	}
	settled := o.Settled()
	if len(s.All()) == 0 {
		t.Fatalf("no mail: %+v", settled)
	}
	return s.All(), settled
}

var table = &notify.Table{Columns: []string{"name", "total"}, Rows: [][]string{{"<b>Ann</b>", "12.50"}, {"=1+1", "-3"}}}

func TestARefusedRecipientStopsNoOther(t *testing.T) {
	data := bytes.Repeat([]byte{0, 1, 2, 255}, 50_000)
	mails, settled := report(t, notifytest.SMTPOptions{Refuse: []string{"gone@example.com"}}, notify.Mail{
		Cc: []string{"Gone <gone@example.com>;"}, Bcc: []string{"quiet@example.com"}, Attachments: []notify.Attachment{{Name: "données.bin", Data: data}},
	})
	if refused := settled[1]; len(mails) != 2 || refused.To != "gone@example.com" || refused.State != notify.Failed || !strings.Contains(refused.Error, "no such user") {
		t.Fatalf("%d mails: %+v", len(mails), settled)
	}
	for _, m := range mails {
		if !bytes.Equal(m.Attachments["données.bin"], data) || m.Header.Get("To")+m.Header.Get("Cc")+m.Header.Get("Bcc") != "<dba@example.com><gone@example.com>" {
			t.Errorf("the copy for %s has %d attachments and headers %v", m.To, len(m.Attachments), m.Header.Map())
		}
	}
}

func TestAQueryIsATableInBothBodies(t *testing.T) {
	for _, mail := range []notify.Mail{{Body: "Totals & more"}, {Body: "<html><style>p{}</style><body><p>Totals &amp; more</p></body></html>", HTML: true}} {
		mail.Table = table
		mails, _ := report(t, notifytest.SMTPOptions{}, mail)
		contains(t, mails[0].HTML, "Totals &amp; more", "<td>&lt;b&gt;Ann&lt;/b&gt;</td>", `<td align="right">12.50</td>`)
		if want := "Totals & more\n\nname        total\n----        -----\n<b>Ann</b>  12.50\n=1+1        -3\n\n(2 rows)\n"; mails[0].Text != want {
			t.Errorf("got\n%s\nwant\n%s", mails[0].Text, want)
		}
	}
}

func TestAQueryCanBeAttached(t *testing.T) {
	mails, _ := report(t, notifytest.SMTPOptions{}, notify.Mail{Body: "See the file.", Table: table, AttachAs: "totals.csv", Importance: "High"})
	m := mails[0]
	if contains(t, string(m.Attachments["totals.csv"]), "name,total\r\n", "'=1+1,-3"); m.Text != "See the file.\n" || m.Header.Get("Importance") != "high" {
		t.Errorf("%+v", m)
	}
}

func TestAnAttachedLogThatIsTooLargeArrivesAsItsTailAndALink(t *testing.T) {
	log := strings.Repeat("a line of the log\n", 300_000) + "the last line\n"
	mails, _ := report(t, notifytest.SMTPOptions{MaxSize: 1 << 20}, notify.Mail{
		Body: "Tonight's log.", Path: "/runs/12", Attachments: []notify.Attachment{{Name: "backup.log", Data: []byte(log)}},
	})
	contains(t, mails[0].Text, "Tonight's log.", "backup.log (5274 KB) was left out", "the last line", "/runs/12")
}
