package queryengine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/executive-sql/executive/internal/queryengine/types"
)

// The parameters are in SQL Server's order, since calls may give them by position.
const (
	sendDBMailParams = `@profile_name?, @recipients?, @copy_recipients?, @blind_copy_recipients?, @subject?, @body?,
		@body_format = text, @importance = normal, @sensitivity?, @file_attachments?, @query?, @execute_query_database?,
		@attach_query_result_as_file bit = 0, @query_attachment_filename?, @query_result_header bit = 1, @query_result_width?,
		@query_result_separator?, @exclude_query_output?, @append_query_error?, @query_no_truncate?, @query_result_no_padding?,
		@mailitem_id int = NULL OUTPUT, @from_address?, @reply_to?`
	sendMailParams = `@recipients, @message?, @query?, @attachments?, @copy_recipients?, @blind_copy_recipients?, @subject?, @type?,
		@attach_results?, @no_output?, @no_header?, @width?, @separator?, @echo_error?, @set_user?, @dbuse?`
)

// mailLimit is the most bytes of rows that a mail's query may give.
const mailLimit = 32 << 20

func spSendDBMail(ctx context.Context, s *Session, args arguments) error {
	if err := args.refuse("@file_attachments"); err != nil {
		return err
	}
	format := strings.ToLower(cmp.Or(args.text("@body_format"), "text"))
	mail := &Mail{
		Channel: args.text("@profile_name"), From: args.text("@from_address"), ReplyTo: args.text("@reply_to"),
		Body: args.text("@body"), HTML: format == "html", Importance: strings.ToLower(cmp.Or(args.text("@importance"), "normal")),
		AttachResults: args.number("@attach_query_result_as_file") == 1, AttachmentName: args.text("@query_attachment_filename"),
		Separator: args.text("@query_result_separator"), NoHeader: args.number("@query_result_header") == 0,
	}
	if !mail.HTML && format != "text" {
		return types.Errorf(14626, "The @body_format is 'TEXT' or 'HTML'.")
	}
	if !slices.Contains([]string{"low", "normal", "high"}, mail.Importance) {
		return types.Errorf(14622, "The @importance is 'Low', 'Normal' or 'High'.")
	}
	return s.sendMail(ctx, mail, args, args.text("@execute_query_database"))
}

func xpSendMail(ctx context.Context, s *Session, args arguments) (err error) {
	mail := &Mail{Body: args.text("@message"), Importance: "normal", Separator: args.text("@separator")}
	if mail.AttachResults, err = args.flag("@attach_results"); err != nil {
		return err
	}
	if mail.NoHeader, err = args.flag("@no_header"); err != nil {
		return err
	}
	if mail.AttachResults && args.text("@query") != "" {
		// With a query to attach, @attachments names its file.
		mail.AttachmentName = args.text("@attachments")
	} else if err := args.refuse("@attachments"); err != nil {
		return err
	}
	if err := args.refuse("@set_user"); err != nil {
		return err
	}
	return s.sendMail(ctx, mail, args, args.text("@dbuse"))
}

// sendMail completes a mail from the parameters that both procedures share, and sends it.
func (s *Session) sendMail(ctx context.Context, mail *Mail, args arguments, database string) error {
	mail.Subject = cmp.Or(args.text("@subject"), "Executive message")
	mail.To, mail.Cc, mail.Bcc = recipients(args.text("@recipients")), recipients(args.text("@copy_recipients")), recipients(args.text("@blind_copy_recipients"))
	if len(mail.To)+len(mail.Cc)+len(mail.Bcc) == 0 {
		return types.Errorf(14624, "At least one of @recipients, @copy_recipients and @blind_copy_recipients must be specified.")
	}
	if query := args.text("@query"); query != "" {
		defer func(database string) { s.options.Database = database }(s.options.Database)
		if err := s.use(ctx, cmp.Or(database, s.options.Database)); err != nil {
			return err
		}
		held := &recorder{what: "a mail", limit: mailLimit}
		if err := s.out.divert(held, func() error { return s.runDynamic(ctx, query, nil, nil) }); err != nil {
			return err
		}
		mail.Results = held.results
	}
	return s.act(ctx, mail)
}

func recipients(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ";") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
