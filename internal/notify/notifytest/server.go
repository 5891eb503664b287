package notifytest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"golang.org/x/time/rate"
)

// A Server is an HTTP receiver of messages of one kind.
type Server[T any] struct {
	URL string
	Inbox[T]
	Faults
	// Calls holds every request, accepted or not.
	Calls Inbox[Call]

	scripted []answer
	limiters map[string]*rate.Limiter
}

// A Call is one request.
type Call struct {
	At     time.Time
	Method string
	Path   string
	Header http.Header
	Body   string
}

type answer struct {
	status     int
	body       string
	retryAfter time.Duration
}

// A service decides about a call, and returns the message if it accepts it.
type service[T any] func(s *Server[T], call Call) (*T, answer)

func serve[T any](t testing.TB, handle service[T]) *Server[T] {
	s := &Server[T]{limiters: map[string]*rate.Limiter{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		call := Call{time.Now(), r.Method, r.URL.Path, r.Header, string(body)}
		if s.Calls.Add(call); err != nil || !s.admit(r.Context().Done()) {
			panic(http.ErrAbortHandler)
		}
		a := s.decide(call, handle)
		if a.retryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(a.retryAfter.Seconds())))
		}
		if a.status/100 == 3 {
			w.Header().Set("Location", "/elsewhere")
		}
		w.WriteHeader(a.status)
		_, _ = io.WriteString(w, a.body) // the caller may have left
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

func (s *Server[T]) decide(call Call, handle service[T]) (a answer) {
	s.Faults.mu.Lock()
	defer s.Faults.mu.Unlock()
	if len(s.scripted) > 0 {
		a, s.scripted = s.scripted[0], s.scripted[1:]
		return a
	}
	message, a := handle(s, call)
	if message != nil {
		s.Add(*message)
	}
	return a
}

// Answer makes the server give status to the next n calls, with a Retry-After header unless that is zero.
func (s *Server[T]) Answer(n, status int, retryAfter time.Duration) {
	s.Faults.mu.Lock()
	defer s.Faults.mu.Unlock()
	for range n {
		s.scripted = append(s.scripted, answer{status: status, retryAfter: retryAfter})
	}
}

var tooFast = answer{http.StatusTooManyRequests, "rate limited", time.Second}

func (s *Server[T]) allow(key string, perSecond rate.Limit, burst int) bool {
	if s.limiters[key] == nil {
		s.limiters[key] = rate.NewLimiter(perSecond, burst)
	}
	return s.limiters[key].Allow()
}
