package wire

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
)

// A QueryError is why a Query has no answer. Its message is fit to be shown.
type QueryError struct {
	Cause *llm.Error
	// Status is zero if the server said nothing, and Slow says that it ran out of time.
	Status int
	Slow   bool
}

func (e *QueryError) Error() string { return e.Cause.Message }
func (e *QueryError) Unwrap() error { return e.Cause }

// Query asks a server about itself. Target is a path, with any query, beside the
// base URL's /v1. It posts body, unless that is nil. The answer is JSON that has
// the field want. An error is the context's or a *QueryError.
func (s *Service) Query(parent context.Context, patience time.Duration, target string, body any, want string) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(parent, patience)
	defer cancel()
	address := *s.BaseURL
	path, query, _ := strings.Cut(target, "?")
	address.Path, address.RawPath = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/v1")+path, ""
	address.RawQuery = strings.Trim(address.RawQuery+"&"+query, "&")

	var text string
	resp, err := s.Client.Do(s.newQuery(ctx, &address, body))
	if err == nil {
		defer resp.Body.Close()
		var data []byte
		data, err = io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
		text = string(data)
	}
	var f *failure
	e := &QueryError{Slow: err != nil && ctx.Err() != nil}
	switch {
	case parent.Err() != nil:
		return gjson.Result{}, parent.Err()
	case e.Slow:
		f = notTheAPI("no answer within " + patience.String())
	case err != nil:
		f = networkFailure(err, false)
		f.wrongURL = f.fix == ""
	case resp.StatusCode != http.StatusOK:
		f, e.Status = httpFailure(resp, text), resp.StatusCode
	case !gjson.Valid(text) || !gjson.Get(text, want).Exists():
		f, e.Status = notTheAPI("the answer is not that of such a server"), resp.StatusCode
	default:
		s.answered.Store(true)
		return gjson.Parse(text), nil
	}
	f.url = &address
	e.Cause = s.explain(f)
	e.Cause.Kind = llm.Permanent
	return gjson.Result{}, e
}

// newQuery keeps no connection, so that the next never meets a dead one.
func (s *Service) newQuery(ctx context.Context, address *url.URL, body any) *http.Request {
	req := &http.Request{Method: http.MethodGet, URL: address, Header: s.Headers(nil)}
	if body != nil {
		req = s.newRequest(ctx, address, Exchange{Body: [][]byte{AppendJSON(nil, body)}})
	}
	req.Close = true
	return req.WithContext(ctx)
}
