# The demo's definitions. Expense reports queue up in one database, and are
# posted against the budgets in another. Finance hears of any overspend.

servers:
  expenses:
    description: The expense application's database, with its queue of reports
    url: $EXPENSES_URL
  budget:
    description: The budgets, and what has been posted against them
    url: $BUDGET_URL

channels:
  mail: {type: smtp, host: 127.0.0.1, port: $MAIL_PORT, tls: none, from: executive@example.com}

operators:
  finance: {email: finance@example.com}
  dba: {email: dba@example.com, failsafe: true}

alerts:
  overspend:
    description: A report has taken a department over its budget
    match: {source: engine, text: over budget}
    notify: [finance]
    run: review-budgets
    # One message and one run in that time; the other events are counted.
    delay: 2m
    coalesce: true

tasks:
  post-reports:
    description: Posts the queued expense reports against their departments' budgets
    schedules: [at startup, every 20s]
    steps:
      # A step with no server is T-SQL that can name the tables of any.
      #
      # The two databases cannot commit together, and the daemon could stop
      # between them. Posting by report id makes the task safe to repeat.
      - name: post
        sql: |
          INSERT INTO budget...postings (report_id, department, amount)
          SELECT r.id, r.department, r.amount
          FROM expenses...reports AS r
          WHERE r.status = 'queued'
            AND NOT EXISTS (SELECT 1 FROM budget...postings AS p WHERE p.report_id = r.id);

      # This comes before the reports leave the queue, so that a crash cannot lose the news.
      - name: check budgets
        sql: |
          DECLARE @department nvarchar(50), @excess int;

          -- Of the departments with a new report, the one that is furthest over.
          SELECT TOP 1 @department = b.department, @excess = SUM(p.amount) - b.amount
          FROM budget...budgets AS b
          JOIN budget...postings AS p ON p.department = b.department
          WHERE b.department IN (SELECT department FROM expenses...reports WHERE status = 'queued')
          GROUP BY b.department, b.amount
          HAVING SUM(p.amount) > b.amount
          ORDER BY SUM(p.amount) - b.amount DESC;

          -- Severity 10 writes an event without failing the step.
          IF @department IS NOT NULL
            RAISERROR('%s is $%d over budget', 10, 1, @department, @excess) WITH LOG;
          ELSE
            PRINT 'No new report is for a department that has overspent.';

      - name: mark as posted
        sql: |
          UPDATE expenses...reports SET status = 'posted'
          WHERE status = 'queued' AND id IN (SELECT report_id FROM budget...postings);
    notify: {failure: [dba]}

  submit-report:
    description: Stands in for the expense application, whose users keep filing reports
    schedules: [every 15s]
    params: {department: any, amount: any}
    steps:
      # A step with a server is in that server's own dialect, here SQLite's.
      - name: file a report
        server: expenses
        sql: |
          INSERT INTO reports (department, purpose, amount)
          SELECT department, purpose, iif(@amount = 'any', 20 + abs(random() % 200), @amount)
          FROM habits
          WHERE @department = 'any' OR department = @department COLLATE NOCASE
          ORDER BY random() LIMIT 1
          RETURNING id, department, purpose, amount;

  review-budgets:
    description: Mails every department's position to finance. The overspend alert starts it
    steps:
      - name: mail the positions
        mail:
          to: [finance]
          subject: Budgets and spending
          body: Here is how each department stands.
          query: |
            SELECT b.department, b.amount AS budget, SUM(p.amount) AS spent, b.amount - SUM(p.amount) AS remaining
            FROM budget...budgets AS b
            JOIN budget...postings AS p ON p.department = b.department
            GROUP BY b.department, b.amount
            ORDER BY remaining;

  close-month:
    description: Two branches run side by side, and the last step waits for both
    schedules: [at startup, "0 6 L * *"]
    params: {batches: 12}
    steps:
      - name: count the queue
        sql: SELECT status, COUNT(*) AS reports FROM expenses...reports GROUP BY status ORDER BY status;
      - name: archive receipts
        needs: [count the queue]
        sql: |
          -- The waits stand in for real work.
          DECLARE @batch int = 1;
          WHILE @batch <= @batches
          BEGIN
            PRINT CONCAT('Batch ', @batch, ' of ', @batches);
            WAITFOR DELAY '00:00:02';
            SET @batch += 1;
          END
      - name: total the postings
        needs: [count the queue]
        sql: |
          WAITFOR DELAY '00:00:05';
          SELECT department, SUM(amount) AS spent FROM budget...postings GROUP BY department ORDER BY department;
      - name: sign off
        needs: [archive receipts, total the postings]
        sql: PRINT 'Both branches have ended.';

  fetch-rates:
    description: Its source is busy on every other call, so it succeeds on a retry
    schedules: [at startup, every 10m]
    steps:
      - name: fetch
        retries: 2
        retry_delay: 3s
        sql: |
          UPDATE budget...rate_service SET calls = calls + 1;
          IF (SELECT calls % 2 FROM budget...rate_service) = 1
            THROW 50002, 'The rate service is busy.', 1;
          PRINT 'The rate service answered.';

  export-to-ledger:
    description: Fails, as someone has misspelled a table. Edit it, and rerun it from the failed step
    schedules: [at startup, "0 2 * * *"]
    steps:
      - name: prepare
        server: budget
        sql: CREATE TABLE IF NOT EXISTS ledger (report_id INTEGER PRIMARY KEY, amount INTEGER NOT NULL);
      - name: export
        server: budget
        sql: INSERT OR IGNORE INTO ledger SELECT report_id, amount FROM postngs;
      - name: count
        server: budget
        sql: SELECT count(*) AS exported FROM ledger;
    notify: {failure: [dba], recovery: [dba]}
