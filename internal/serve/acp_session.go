package serve

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"cadre/internal/app"
	"cadre/internal/engine"
	"cadre/internal/event"
	"cadre/internal/llm"
	"cadre/internal/tools/files"
	"cadre/internal/view"
)

type session struct {
	*app.Conversation
	id     acp.SessionId
	client *acp.AgentSideConnection
	thread *thread

	life   context.Context
	end    context.CancelFunc
	closed chan struct{}
	turn   sync.Mutex // held by the prompt that runs
}

func newSession(ctx context.Context, client *acp.AgentSideConnection, id acp.SessionId, setup *app.App) *session {
	s := &session{id: id, client: client, closed: make(chan struct{})}
	s.life, s.end = context.WithCancel(ctx)
	s.thread = newThread(s.send)
	s.Conversation = setup.NewConversation(app.Face{Observe: s.thread.show, Approve: s.approve})
	return s
}

// send works for a cancelled prompt too, whose last updates come before its answer.
func (s *session) send(update acp.SessionUpdate) {
	_ = s.client.SessionUpdate(context.Background(), acp.SessionNotification{SessionId: s.id, Update: update}) // a dead link ends the session
}

// live offers the commands once the editor has been told of the session, and closes the session at its end.
func (s *session) live(told <-chan struct{}) {
	defer close(s.closed)
	<-told
	s.offerCommands()
	<-s.life.Done()
	s.turn.Lock()
	defer s.turn.Unlock()
	report(s.Close())
}

func (s *session) offerCommands() {
	setup, _ := s.App() // a prompt would report these faults
	commands, _ := setup.Commands()
	offered := new(acp.SessionAvailableCommandsUpdate)
	for _, c := range commands {
		command := acp.AvailableCommand{Name: c.Name, Description: c.Description}
		if c.Hint != "" {
			command.Input = &acp.AvailableCommandInput{Unstructured: &acp.UnstructuredCommandInput{Hint: c.Hint}}
		}
		offered.AvailableCommands = append(offered.AvailableCommands, command)
	}
	s.send(acp.SessionUpdate{AvailableCommandsUpdate: offered})
}

func (s *session) prompt(request context.Context, content []acp.ContentBlock) (acp.StopReason, error) {
	prompt, err := promptOf(content)
	if err != nil {
		return "", invalid("%v", err)
	}
	s.turn.Lock() // the SDK has cancelled any prompt before this one
	defer s.turn.Unlock()
	// The request's own context ends with a cause, which would count as a failure.
	ctx, stop := context.WithCancel(s.life)
	defer stop()
	defer context.AfterFunc(request, stop)()
	if ctx.Err() != nil || request.Err() != nil {
		return acp.StopReasonCancelled, nil
	}
	switch outcome, err := s.Prompt(ctx, prompt); {
	case request.Err() != nil || outcome.Status == event.Interrupted:
		return acp.StopReasonCancelled, nil
	case err != nil:
		return "", failed(err)
	case outcome.Status == event.Failed:
		return "", failed(errors.New(outcome.Reason))
	case outcome.Status == event.Limit && strings.Contains(outcome.Reason, "max_tokens"):
		return acp.StopReasonMaxTokens, nil
	case outcome.Status == event.Limit:
		return acp.StopReasonMaxTurnRequests, nil
	}
	return acp.StopReasonEndTurn, nil
}

func (s *session) approve(ctx context.Context, call engine.Approval) app.Answer {
	options := []acp.PermissionOption{{OptionId: "once", Kind: acp.PermissionOptionKindAllowOnce, Name: "Allow"}}
	grants := call.Decision.Grants
	if len(grants) > 0 {
		options = append(options, acp.PermissionOption{OptionId: "always", Kind: acp.PermissionOptionKindAllowAlways, Name: "Always allow " + view.Grants(grants)})
	}
	options = append(options, acp.PermissionOption{OptionId: "reject", Kind: acp.PermissionOptionKindRejectOnce, Name: "Reject"})
	response, err := s.client.RequestPermission(ctx, acp.RequestPermissionRequest{SessionId: s.id, Options: options, ToolCall: s.thread.propose(call)})
	if err != nil || response.Outcome.Selected == nil {
		return app.Answer{}
	}
	chosen := response.Outcome.Selected.OptionId
	always := chosen == "always" && len(grants) > 0
	return app.Answer{Yes: always || chosen == "once", Always: always}
}

// promptOf turns a link to a file into an @ mention, so that the gate judges it. What the editor embeds is taken as piped input is.
func promptOf(content []acp.ContentBlock) (*event.Prompt, error) {
	prompt := new(event.Prompt)
	var text strings.Builder
	for _, block := range content {
		var picture *string
		switch {
		case block.Text != nil:
			text.WriteString(block.Text.Text)
		case block.ResourceLink != nil:
			text.WriteString(" " + mention(block.ResourceLink.Uri) + " ")
		case block.Image != nil:
			picture = &block.Image.Data
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			picture = &block.Resource.Resource.BlobResourceContents.Blob
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			embedded := block.Resource.Resource.TextResourceContents
			text.WriteString(" " + embedded.Uri + " ")
			prompt.Attachments = append(prompt.Attachments, llm.Block{Text: fmt.Sprintf("<attached uri=%q>\n%s\n</attached>", embedded.Uri, embedded.Text)})
		default:
			return nil, errors.New("a prompt can hold only text, images and resources")
		}
		if picture != nil {
			data, _ := base64.StdEncoding.DecodeString(*picture) // what a fault leaves is no image
			_, images, err := files.Picture(data)
			if err != nil {
				return nil, err
			} else if len(images) == 0 {
				return nil, errors.New("binary data in a prompt must be a PNG, JPEG, GIF or WebP image, in base64")
			}
			prompt.Attachments = append(prompt.Attachments, llm.Block{Image: &images[0]})
		}
	}
	if prompt.Text = strings.TrimSpace(text.String()); prompt.Text == "" && prompt.Attachments == nil {
		return nil, errors.New("the prompt is empty")
	}
	return prompt, nil
}

func mention(uri string) string {
	link, err := url.Parse(uri)
	if err != nil || link.Scheme != "file" || link.Host != "" && link.Host != "localhost" || strings.Contains(link.Path, `"`) {
		return uri
	}
	if onDrive := strings.TrimPrefix(link.Path, "/"); filepath.IsAbs(onDrive) { // as in file:///C:/work
		link.Path = onDrive
	}
	return strings.TrimSpace(`@"` + filepath.FromSlash(link.Path) + `" ` + link.Fragment)
}
