package wire

import (
	"bytes"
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

	resp, text, err := s.fetch(ctx, &address, body)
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

// fetch keeps no connection, so that it never meets a dead one.
func (s *Service) fetch(ctx context.Context, address *url.URL, body any) (*http.Response, string, error) {
	req := &http.Request{Method: http.MethodGet, URL: address, Header: s.Headers(nil), Close: true}
	if body != nil {
		data := AppendJSON(nil, body)
		req.Method, req.Body, req.ContentLength = http.MethodPost, io.NopCloser(bytes.NewReader(data)), int64(len(data))
	}
	resp, err := s.Client.Do(req.WithContext(ctx))
	if err != nil {
		return nil, "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	return resp, string(text), err
}
