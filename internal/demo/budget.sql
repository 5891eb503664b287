CREATE TABLE budgets (department VARCHAR(50) PRIMARY KEY, amount INTEGER NOT NULL);

INSERT INTO budgets VALUES ('Engineering', 20000), ('Marketing', 8000), ('Sales', 5000), ('Support', 6000);

CREATE TABLE postings (
  report_id  INTEGER PRIMARY KEY,
  department VARCHAR(50) NOT NULL REFERENCES budgets,
  amount     INTEGER NOT NULL
);

CREATE TABLE rate_service (calls INTEGER NOT NULL);

INSERT INTO rate_service VALUES (0);
