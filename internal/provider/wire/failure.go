package wire

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"cadre/internal/llm"
)

// A failure is an llm.Error in the making. Its words may still hold the key.
type failure struct {
	kind       llm.ErrorKind
	status     int    // zero if the server gave none
	words      string // what went wrong
	evidence   string // the server's message and codes, in lower case
	fix        string
	wrongURL   bool
	wrongKey   bool
	url        *url.URL
	retryAfter time.Duration
}

func (f *failure) Error() string { return f.words }

func (f *failure) mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(f.evidence, p) })
}

func notTheAPI(words string) *failure { return &failure{words: words, wrongURL: true} }

func tooLarge() *failure {
	return &failure{words: "the reply is too large to be a model's answer", fix: "set max_output_tokens to stop it sooner"}
}

// networkFailure classes an error of the connection. A server that cannot be
// reached is worth waiting for only if it has answered before.
func networkFailure(err error, answered bool) *failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the wrapper quotes the URL's query, which may hold a key
	}
	f := &failure{kind: llm.Transient, words: "the reply broke off: " + err.Error()}
	op, _ := errors.AsType[*net.OpError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		f.words = "the reply broke off before its end"
	case badCertificate, errors.Is(err, http.ErrSchemeMismatch):
		return notTheAPI(err.Error())
	case op != nil && (op.Op == "dial" || op.Op == "proxyconnect"):
		if f = notTheAPI("cannot connect: " + op.Err.Error()); op.Op == "proxyconnect" {
			f = &failure{words: "cannot connect to the proxy: " + op.Err.Error(), fix: "check the provider's proxy in config.yaml, and HTTPS_PROXY"}
		}
		if answered || op.Timeout() || dns != nil && dns.IsTemporary {
			f.kind = llm.Transient
		}
	case strings.Contains(err.Error(), "invalid header field value"):
		return &failure{status: http.StatusUnauthorized, words: "the key or a header holds a control character, so nothing was sent"}
	}
	return f
}

func httpFailure(resp *http.Response, body string) *failure {
	f := readFailure(body)
	f.status, f.retryAfter = resp.StatusCode, cmp.Or(retryAfter(resp.Header), f.retryAfter)
	if strings.HasPrefix(f.words, "<") {
		f.words, f.evidence, f.wrongURL = "the answer is a web page", "", f.status < 500 && f.status != http.StatusRequestEntityTooLarge
	}
	if to, err := resp.Location(); err == nil && f.status/100 == 3 {
		f.words, f.wrongURL = "a redirect to "+displayURL(to)+" was not followed", true
	}
	f.classify()
	switch advice := resp.Header.Get("X-Should-Retry"); {
	case advice == "true" && f.kind == llm.Permanent && f.status != http.StatusUnauthorized:
		f.kind = llm.Transient
	case advice == "false" && f.kind == llm.Transient:
		f.kind = llm.Permanent
	}
	return f
}

// streamFailure classes an error that came under HTTP 200.
func streamFailure(body string) *failure {
	f := readFailure(body)
	switch {
	case f.status != 0:
	case f.mentions("authentication_error", "invalid_api_key"):
		f.status = http.StatusUnauthorized
	case f.mentions("permission_error"):
		f.status = http.StatusForbidden
	case f.mentions("not_found"):
		f.status = http.StatusNotFound
	case f.mentions("invalid_request_error"):
		f.status = http.StatusBadRequest
	}
	f.classify()
	return f
}

// readFailure finds the message in any of the shapes that servers give an error.
func readFailure(body string) *failure {
	f := &failure{words: strings.TrimSpace(body)}
	codes := ""
	if gjson.Valid(body) {
		e := gjson.Parse(body)
		if e.IsArray() {
			e = e.Get("0")
		}
		if inner := e.Get("error"); inner.Exists() {
			e = inner
		}
		f.words = cmp.Or(e.Str, e.Get("message").Str, e.Get("detail").Str, f.words)
		if upstream := e.Get("metadata.raw").Str; upstream != "" {
			f.words += ": " + upstream
		}
		code := e.Get("code")
		if code.Num >= 400 && code.Num < 600 {
			f.status = int(code.Num)
		}
		codes = " " + e.Get("type").Str + " " + code.Str + " " + e.Get("details.#.reason|0").Str
		f.retryAfter, _ = time.ParseDuration(e.Get("details.#.retryDelay|0").Str) // as Google asks for a wait
	}
	f.evidence = strings.ToLower(f.words + codes)
	return f
}

func (f *failure) classify() {
	switch {
	case f.status == http.StatusUnauthorized:
	case f.mentions("api_key_invalid"): // Google's answer, under HTTP 400
		f.wrongKey = true
	case f.status == http.StatusPaymentRequired,
		f.mentions("insufficient_quota", "billing_error", "credit balance", "insufficient balance", "insufficient credits", "spend limit", "api usage limits"):
		f.fix = "check the account's credit and limits, or choose another model"
	case f.status == http.StatusTooManyRequests:
		f.kind = llm.Transient
		if f.mentions("request too large") { // for the account's rate, so waiting cannot help
			f.kind = llm.Overflow
		}
	case f.status == http.StatusRequestEntityTooLarge,
		f.mentions("prompt is too long", "prompt too long", "input is too long", "request_too_large",
			"context length", "context_length", "context window", "context size", "context limit",
			"maximum prompt length", "maximum model length", "max_model_len", "model token limit",
			"exceeds the maximum number of tokens", "reduce the length of the messages"):
		f.kind = llm.Overflow
	case f.mentions("invalid_encrypted_content"), f.status < 500 && f.mentions("thinking", "thought", "reasoning") &&
		f.mentions("signature", "cannot be modified", "invalid `data`", "encrypted", "different conversation", "reasoning_content' is unsupported"):
		f.kind = llm.StaleReasoning
	case f.status == http.StatusNotFound && f.mentions("model", "deployment"):
		f.fix = "check the model's id; `cadre models` lists the known ones"
	case f.status == http.StatusNotFound, f.status == http.StatusMethodNotAllowed, f.status == http.StatusNotImplemented:
		f.wrongURL = true
	case f.status == 0, f.status == http.StatusRequestTimeout, f.status == http.StatusConflict, f.status >= 500:
		f.kind = llm.Transient
	}
}

func retryAfter(h http.Header) time.Duration {
	var seconds float64
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if s, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil {
		seconds = s
	} else if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	}
	if seconds > 0 {
		return time.Duration(min(seconds, 24*60*60) * float64(time.Second))
	}
	return 0
}

// explain puts a failure in one printable line that holds no key.
func (s *Service) explain(f *failure) *llm.Error {
	const longest, shortestKey = 600, 6 // anything shorter is a placeholder such as "none"
	words := f.words
	for _, secret := range append([]string{s.Key}, s.Secrets...) {
		if len(secret) >= shortestKey {
			words = strings.ReplaceAll(words, secret, "[key]")
		}
	}
	if len(words) > longest {
		words = words[:longest] + "..."
	}
	words = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(words, ""), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")

	message, fix := s.Name, f.fix
	if f.wrongURL {
		message, fix = message+" at "+displayURL(f.url), s.URLFix
	}
	if f.status == http.StatusUnauthorized || f.wrongKey {
		fix = s.KeyFix
	}
	if f.status != 0 {
		message += fmt.Sprintf(": HTTP %d", f.status)
	}
	message += ": " + strings.TrimSuffix(cmp.Or(words, http.StatusText(f.status), "no reason given"), ".")
	if fix != "" {
		message += "; " + fix
	}
	return &llm.Error{Kind: f.kind, Message: message, RetryAfter: f.retryAfter, RateLimited: f.status == http.StatusTooManyRequests}
}

// displayURL leaves out the parts of an address that may hold a secret.
func displayURL(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

// Address returns the base URL, fit to be shown.
func (s *Service) Address() string { return displayURL(s.BaseURL) }
