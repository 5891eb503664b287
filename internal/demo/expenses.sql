CREATE TABLE reports (
  id         INTEGER PRIMARY KEY,
  department VARCHAR(50) NOT NULL,
  purpose    VARCHAR(100) NOT NULL,
  amount     INTEGER NOT NULL CHECK (typeof(amount) = 'integer'), -- whole dollars
  status     VARCHAR(10) NOT NULL DEFAULT 'queued'
);

INSERT INTO reports (department, purpose, amount) VALUES
  ('Engineering', 'Two monitors', 640),
  ('Sales', 'Flights to the trade fair', 2380),
  ('Marketing', 'Printed brochures', 910),
  ('Support', 'Headsets', 275),
  ('Sales', 'A stand at the trade fair', 3100),
  ('Engineering', 'Conference ticket', 850);

-- What the reports that keep arriving are about.
CREATE TABLE habits (department VARCHAR(50) NOT NULL, purpose VARCHAR(100) NOT NULL);

INSERT INTO habits VALUES
  ('Engineering', 'Books'), ('Engineering', 'Cloud credits'),
  ('Marketing', 'Stock photos'), ('Marketing', 'Courier'),
  ('Sales', 'Lunch with a customer'), ('Sales', 'Train ticket'),
  ('Support', 'Phone bill'), ('Support', 'Team breakfast');
