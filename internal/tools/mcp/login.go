package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"cadre/internal/document"
	"cadre/internal/fsutil"
)

// ErrLogin says that a server will not serve until the user logs in.
var ErrLogin = errors.New("needs a login")

const loginVersion = 1

// A login is the stored form of what one server's URL has granted. It is never sent to another.
type login struct {
	Version      int              `json:"version"`
	ClientID     string           `json:"client_id,omitempty"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style,omitempty"`
	Token        *oauth2.Token    `json:"token,omitempty"`
	// Scopes are those that were granted, and those that the server has asked for since.
	Scopes []string `json:"scopes,omitempty"`
}

// A loginFile is the OAuth handler of a run, which refreshes tokens but never opens a browser.
// It reads the file for each request, and so sees what other processes have done.
type loginFile string

func (h *Hub) loginFor(url string) loginFile {
	return loginFile(filepath.Join(h.Folder, "login-"+digest(url)+".json"))
}

func (f loginFile) read() (l login, err error) {
	data, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err == nil && json.Unmarshal(data, &l) != nil {
		return login{}, nil // the next login replaces it
	}
	if l.Version > loginVersion {
		return login{}, document.TooNew(string(f), l.Version, loginVersion)
	}
	return l, err
}

// change holds a lock, since a refresh token may be good for one use.
func (f loginFile) change(ctx context.Context, edit func(*login) error) error {
	return fsutil.Update(ctx, string(f), func() ([]byte, error) {
		l, err := f.read()
		if err == nil {
			err = edit(&l)
		}
		if l.Version = loginVersion; err != nil {
			return nil, err
		}
		file, err := os.OpenFile(string(f), os.O_CREATE, 0o600) // its replacement keeps the mode
		if err != nil {
			return nil, err
		}
		file.Close()
		return json.Marshal(l)
	})
}

func (f loginFile) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	l, err := f.read()
	if err == nil && l.Token != nil && !l.Token.Valid() && l.Token.RefreshToken != "" {
		l.Token, err = f.refresh(ctx, l.Token.AccessToken)
	}
	if err != nil || l.Token == nil {
		return nil, err
	}
	return oauth2.StaticTokenSource(l.Token), nil
}

// refresh replaces a token, unless another request has already. It outlasts ctx, so that the new one is not lost.
func (f loginFile) refresh(ctx context.Context, spent string) (token *oauth2.Token, _ error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTime)
	defer cancel()
	client := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	err := f.change(ctx, func(l *login) (err error) {
		if l.Token == nil || l.Token.RefreshToken == "" && l.Token.AccessToken == spent {
			return ErrLogin
		}
		if l.Token.AccessToken == spent {
			config := oauth2.Config{ClientID: l.ClientID, ClientSecret: l.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: l.TokenURL, AuthStyle: l.AuthStyle}}
			l.Token, err = config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, client), &oauth2.Token{RefreshToken: l.Token.RefreshToken}).Token()
		}
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusTooManyRequests {
			return ErrLogin
		}
		token = l.Token
		return err
	})
	return token, err
}

func (f loginFile) Authorize(ctx context.Context, req *http.Request, resp *http.Response) error {
	resp.Body.Close()
	challenges, _ := oauthex.ParseWWWAuthenticate(resp.Header.Values("WWW-Authenticate"))
	for _, c := range challenges {
		if c.Params["error"] == "insufficient_scope" {
			return errors.Join(ErrLogin, f.change(ctx, func(l *login) error {
				l.Scopes = union(l.Scopes, strings.Fields(c.Params["scope"]))
				return nil
			}))
		}
	}
	spent, hadToken := strings.CutPrefix(req.Header.Get("Authorization"), "Bearer ")
	switch {
	case resp.StatusCode == http.StatusForbidden:
		return errors.New("it refuses the request, with HTTP 403")
	case !hadToken:
		return ErrLogin
	}
	_, err := f.refresh(ctx, spent)
	return err
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Logout forgets the server's tokens, and reports whether there were any.
func (s *Server) Logout() (bool, error) {
	entry, _ := s.expanded() // only the url counts
	err := os.Remove(string(s.hub.loginFor(entry.URL)))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Login takes the user through the server's OAuth flow, and stores the tokens. visit gets the address that the user must open.
func (s *Server) Login(ctx context.Context, visit func(address string)) error {
	entry, err := s.expanded()
	if err != nil {
		return s.explain(err)
	}
	if entry.URL == "" || entry.SSE {
		return fmt.Errorf("the MCP server %s is not reached by streamable HTTP, so it has no login; give it a key with env or headers", s.Name)
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", entry.OAuth.CallbackPort))
	if err != nil {
		return fmt.Errorf("cannot wait for the browser: %w; free that port, or change oauth.callback_port", err)
	}
	defer listener.Close()
	file, done := s.hub.loginFor(entry.URL), false
	earlier, err := file.read()
	if err != nil {
		return err
	}
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: "http://" + listener.Addr().String() + "/callback", RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		Client:      &http.Client{Timeout: connectTime},
		ScopeFilter: func(scopes []string) []string { return union(scopes, earlier.Scopes) },
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			visit(args.URL)
			return awaitBrowser(ctx, listener)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			done = true
			return oauth2.StaticTokenSource(token), file.change(ctx, func(l *login) error {
				*l = login{ClientID: c.ClientID, ClientSecret: c.ClientSecret, TokenURL: c.Endpoint.TokenURL, AuthStyle: c.Endpoint.AuthStyle, Token: token, Scopes: c.Scopes}
				return nil
			})
		},
	}
	if client := entry.OAuth; client.ID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "cadre", RedirectURIs: []string{config.RedirectURL}, GrantTypes: []string{"authorization_code", "refresh_token"}, TokenEndpointAuthMethod: "none",
		}}
	} else if config.PreregisteredClient = (&oauthex.ClientCredentials{ClientID: client.ID}); client.Secret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: client.Secret}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	l := &link{}
	l.life, l.end = context.WithCancelCause(ctx)
	defer l.end(nil)
	session, err := s.connect(l, handler)
	if err == nil {
		defer hangUp(session)
		_, err = list(ctx, session)
	}
	if err == nil && !done { // it asks for a login only when a tool is called
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, entry.URL, nil) // the address has just worked
		err = handler.Authorize(ctx, req, &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody})
	}
	return s.explain(err)
}

// awaitBrowser returns what the authorization server sends back. The SDK checks its state and issuer.
func awaitBrowser(ctx context.Context, listener net.Listener) (*auth.AuthorizationResult, error) {
	ctx, finish := context.WithCancelCause(ctx)
	defer finish(nil)
	results := make(chan *auth.AuthorizationResult, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /callback", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "You can close this page, and go back to cadre.", http.StatusOK)
		q := r.URL.Query()
		if q.Get("code") == "" {
			finish(fmt.Errorf("the login was refused: %s %s", q.Get("error"), q.Get("error_description")))
			return
		}
		select {
		case results <- &auth.AuthorizationResult{Code: q.Get("code"), State: q.Get("state"), Iss: q.Get("iss")}:
		default:
		}
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	select {
	case result := <-results:
		return result, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
