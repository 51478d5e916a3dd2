package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/tool"
)

const (
	// handshakeVersion is the last version of the protocol that opens with initialize. It is tried first:
	// a newer server refuses it cleanly, where an older one may hang or die on the newer opening.
	handshakeVersion = "2025-11-25"
	maxMessageBytes  = 16 << 20
	// partingTime is how long a server has to end by itself.
	partingTime = 200 * time.Millisecond
)

// connect opens a session, which lasts as long as the link. authorizer is nil unless the user is logging in.
func (s *Server) connect(l *link, authorizer auth.OAuthHandler) (*sdk.ClientSession, error) {
	entry, err := s.expanded()
	if err != nil {
		return nil, err
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "cadre", Version: s.hub.Version()}, &sdk.ClientOptions{Capabilities: &sdk.ClientCapabilities{}})
	var transport sdk.Transport
	if entry.URL != "" {
		transport, err = s.overHTTP(entry, authorizer)
	} else {
		transport, err = s.overStdio(entry, l)
	}
	if err != nil {
		return nil, err
	}
	return tool.Await(l.life, func() (*sdk.ClientSession, error) {
		session, err := client.Connect(l.life, transport, &sdk.ClientSessionOptions{ProtocolVersion: handshakeVersion})
		if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && l.life.Err() == nil &&
			(refusal.Code == jsonrpc.CodeMethodNotFound || refusal.Code == sdk.CodeUnsupportedProtocolVersion) {
			return client.Connect(l.life, transport, nil)
		}
		if err != nil && entry.URL != "" {
			err = fmt.Errorf("%w; check its url and headers, and whether it needs type: sse", err)
		}
		return session, err
	})
}

// hangUp does not wait long for a server to take its leave.
func hangUp(session *sdk.ClientSession) {
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	_, _ = tool.Await(ctx, func() (any, error) { return nil, session.Close() })
}

// hasBroken reports whether a request's failure has closed the connection. The SDK may say so only at the next request.
func hasBroken(ctx context.Context, session *sdk.ClientSession, err error) bool {
	if _, isRefusal := errors.AsType[*jsonrpc.Error](err); !isRefusal && !errors.Is(err, sdk.ErrConnectionClosed) {
		ctx, cancel := context.WithTimeout(ctx, partingTime)
		defer cancel()
		err = session.Ping(ctx, nil)
	}
	return errors.Is(err, sdk.ErrConnectionClosed)
}
