package sqlite

// Path returns the absolute path of the database's file, which need not exist.
func (s *Source) Path() string { return s.path }
