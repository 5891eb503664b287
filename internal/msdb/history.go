package msdb

type session struct{}

const unknownOutcome = 5

func (v *view) lastOutcomes(*job) (map[string]row, error) { return nil, nil }
func (v *view) nextRuns(*job) map[string]row              { return nil }
