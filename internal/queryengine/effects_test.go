package queryengine_test

import (
	"context"
	"errors"
	"testing"

	"github.com/executive-sql/executive/internal/queryengine"
	"github.com/executive-sql/executive/internal/testdb"
)

func TestEventsAndStarts(t *testing.T) {
	newBench(t).wantEach([][2]string{
		{`RAISERROR('Over by %d', 16, 1, 5) WITH LOG`, "event 50000/16 Over by 5; error 50000"},
		{`DECLARE @n int = 50001 RAISERROR(@n, 0, 1) WITH LOG`, "event 50001/0 Error 50001 was raised.; Error 50001 was raised."},
		{`EXEC sp_addmessage 50002, 17, 'Budget %s', @with_log = 'true' RAISERROR(50002, -1, 1, 'IT') PRINT FORMATMESSAGE(50002, 'HR')`,
			"event 50002/17 Budget IT; error 50002; Budget HR"},
		{`EXEC sp_addmessage 50002, 16, 'again'`, "error 15043"},
		{`EXEC sp_dropmessage 50002 SELECT COUNT(*) FROM sys.messages`, "0"},
		{`RAISERROR('a', 19, 1)`, "error 2754"},
		{`RAISERROR(50000, 16, 1)`, "error 2732"},
		{`EXEC master..xp_logevent 50003, '100%', informational EXEC xp_logevent 50003, 'b', 'ERROR'`, "event 50003/0 100%; event 50003/16 b"},
		{`sp_runtask 'TASK NAMED FOO'`, "start TASK NAMED FOO"},
		{`EXEC sp_runtask 'a', @Region = 'EU', @n = 5`, "start a map[Region:EU n:5]"},
		{`DECLARE @rc int = 0 EXEC @rc = msdb.dbo.sp_start_job @job_name = N'missing' PRINT @rc`, "error 14262; 1"},
	})
}

func TestStartsAndMailsWaitForCommit(t *testing.T) {
	newBench(t).wantEach([][2]string{
		{`BEGIN TRAN EXEC sp_runtask a BEGIN TRAN EXEC xp_sendmail dba COMMIT PRINT @@TRANCOUNT COMMIT`, "1; start a; mail dba"},
		{`BEGIN TRAN EXEC sp_runtask a EXEC xp_logevent 50001, 'kept' ROLLBACK`, "event 50001/0 kept"},
		{`BEGIN TRAN EXEC sp_runtask a SAVE TRAN s EXEC sp_runtask b ROLLBACK TRAN s COMMIT`, "start a"},
		{`BEGIN TRAN EXEC sp_runtask missing PRINT 'told at once' COMMIT`, "error 14262; told at once"},
		{`SET IMPLICIT_TRANSACTIONS ON EXEC sp_runtask a PRINT @@TRANCOUNT COMMIT`, "1; start a"},
	})
}

func TestAStartThatBecameImpossibleRollsItsTransactionBack(t *testing.T) {
	b := newBench(t)
	b.want(`CREATE TABLE queue (n int) BEGIN TRAN INSERT queue VALUES (1) EXEC sp_runtask post`, "")
	b.refuse = "post"
	b.want(`COMMIT`, "error 22001")
	b.want(`SELECT COUNT(*), @@TRANCOUNT FROM queue`, "0|0")
}

func TestTransactions(t *testing.T) {
	const table = `CREATE TABLE #t (n int PRIMARY KEY) `
	newBench(t).wantEach([][2]string{
		{`COMMIT ROLLBACK`, "error 3902; error 3903"},
		{`BEGIN TRAN a BEGIN TRAN b ROLLBACK TRAN b ROLLBACK TRAN a PRINT @@TRANCOUNT`, "error 6401; 0"},
		{table + `BEGIN TRAN INSERT #t VALUES (1) INSERT #t VALUES (1) INSERT #t VALUES (2) COMMIT SELECT COUNT(*) FROM #t`, "error 2627; 2"},
		{table + `DECLARE @log TABLE (n int) SET XACT_ABORT ON
			BEGIN TRY BEGIN TRAN INSERT #t VALUES (1) INSERT #t VALUES (1) COMMIT END TRY
			BEGIN CATCH INSERT @log SELECT XACT_STATE() ROLLBACK END CATCH SELECT n, (SELECT COUNT(*) FROM #t) FROM @log`, "-1|0"},
		{`BEGIN TRY BEGIN TRAN PRINT CAST('x' AS int) END TRY BEGIN CATCH COMMIT END CATCH`, "error 3930"},
		{`BEGIN TRY BEGIN TRAN PRINT CAST('x' AS int) END TRY BEGIN CATCH END CATCH`, "error 3998"},
		{`EXEC ('BEGIN TRAN')`, "error 266"},
	})
}

func TestAnOpenTransactionIsRolledBackAndReportedAtClose(t *testing.T) {
	b, address := newBench(t), testdb.SQLite(t)
	testdb.Exec(t, address, "CREATE TABLE t (n integer)")
	b.link("s", address)
	b.want(`BEGIN TRAN INSERT s...t VALUES (1) EXEC sp_runtask a`, "")
	if err := b.session.Close(); !errors.Is(err, queryengine.ErrOpenTransaction) {
		t.Errorf("got %v", err)
	}
	if n := testdb.Value(t, address, "SELECT count(*) FROM t"); n != "0" || b.lines != nil {
		t.Errorf("%s rows and %v are left", n, b.lines)
	}
}

func TestMailCarriesItsQueryFromTheSameSession(t *testing.T) {
	b := newBench(t)
	b.want(`SELECT 'posted' AS what INTO #logtable
		EXEC xp_sendmail @recipients = 'sysadmin; acctreq;', @query = 'select * from #logtable', @attach_results = 'TRUE', @subject = 'Report'
		EXEC msdb.dbo.sp_send_dbmail @recipients = 'a@example.com', @body = '<b>x</b>', @body_format = 'HTML'`, "mail sysadmin,acctreq; mail a@example.com")
	if t.Failed() {
		return
	}
	if m := b.mails[0]; !m.AttachResults || m.Subject != "Report" || m.Results[0].Columns[0].Name != "what" || m.Results[0].Rows[0][0].Str() != "posted" {
		t.Errorf("got %+v", m)
	}
	if m := b.mails[1]; !m.HTML || m.Body != "<b>x</b>" {
		t.Errorf("got %+v", m)
	}
	b.want(`EXEC xp_sendmail dba, @query = 'SELECT 1 SELECT 1 / 0'`, "error 8134")
	b.want(`EXEC sp_send_dbmail @subject = 'a'`, "error 14624")
	b.want(`EXEC sp_send_dbmail @recipients = 'a', @file_attachments = 'report.txt'`, "error 40517")
}

func TestASessionWithoutAHostSaysWhatItCannotDo(t *testing.T) {
	b := newBench(t)
	b.session = b.engine.NewSession(queryengine.SessionOptions{})
	defer b.session.Close()
	for _, script := range []string{
		`sp_runtask a`, `xp_sendmail a`, `xp_logevent 50001, a`, `RAISERROR('a', 1, 1) WITH LOG`, `sp_addlinkedserver a`,
		`CREATE VIEW v AS SELECT 1 n`, `SELECT * FROM executive.runs`,
	} {
		b.want(script, "error 40517")
	}
	b.want(`SELECT * FROM a...t`, "error 7202")
}

// stopper ends a script at its first message.
type stopper struct {
	queryengine.Discard
	stop func() error
}

func (s stopper) Message(queryengine.Message) error { return s.stop() }

func TestNoCatchBlockOutlivesACancellationOrAFailedSink(t *testing.T) {
	b := newBench(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	gone := errors.New("the client has gone")
	for _, c := range []struct {
		stop func() error
		want error
	}{{func() error { return gone }, gone}, {func() error { cancel(); return nil }, context.Canceled}} {
		err := b.session.Run(ctx, `BEGIN TRAN WHILE 1 = 1 BEGIN TRY PRINT 1 WAITFOR DELAY '01:00' END TRY BEGIN CATCH END CATCH`, stopper{stop: c.stop})
		if !errors.Is(err, c.want) || b.session.InTransaction() {
			t.Errorf("got %v, want %v and no transaction", err, c.want)
		}
	}
}
