package serve

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cadre/internal/app"
	"cadre/internal/policy"
)

const inputSchema = `{"type":"object","required":["prompt"],"additionalProperties":false,"properties":{
"prompt":{"type":"string","description":"The task, with all that the agent needs to know: it sees nothing of your conversation."},
"resume":{"type":"string","description":"The agentId of an earlier call of this tool, to go on with that conversation."}}}`

type arguments struct {
	Prompt string `json:"prompt"`
	Resume string `json:"resume"`
}

// A toolServer offers agents as tools. It keeps no list of them, so each request finds the files as they stand.
type toolServer struct {
	life    context.Context
	setup   *app.App
	options app.Options
	running sync.WaitGroup
	parked  sync.Map // calls that wait for the client to come back with an answer, by their request state
}

// MCP serves until the client goes or ctx ends, and returns once every agent has stopped.
func MCP(ctx context.Context, o app.Options, in io.Reader, out *os.File) error {
	o.Mode = cmp.Or(o.Mode, policy.Normal) // and not the mode that a resumed conversation once had
	setup, err := app.Open(o)
	if err != nil {
		return err
	}
	release := setup.Providers.Hold() // a local model stays loaded between calls
	ctx, link := connect(ctx, in, out, func(context.Context, io.Writer) {})
	s := &toolServer{life: ctx, setup: setup, options: o}
	server := mcp.NewServer(&mcp.Implementation{Name: "cadre", Version: app.ThisBuild().Version},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok {
				return s.call(ctx, call)
			}
			result, err := next(ctx, method, request)
			if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
				list.Tools, err = s.tools()
			}
			return result, err
		}
	})
	if err = server.Run(context.WithoutCancel(ctx), &mcp.IOTransport{Reader: link, Writer: link}); ctx.Err() != nil {
		err = nil // the usual way to end
	}
	link.hangUp()
	s.running.Wait()
	return errors.Join(err, release())
}

func (s *toolServer) tools() ([]*mcp.Tool, error) {
	setup, err := s.setup.With(s.options)
	if err != nil {
		return nil, err
	}
	roster, err := setup.Roster(false)
	if err != nil {
		return nil, err
	}
	tools := []*mcp.Tool{}
	for _, offer := range roster.Offers() {
		tool := &mcp.Tool{
			Name: offer.Tool, Title: offer.Name, Description: offer.Description,
			InputSchema: json.RawMessage(inputSchema),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: offer.ReadOnly, DestructiveHint: new(!offer.ReadOnly), OpenWorldHint: new(!offer.Closed)},
		}
		if offer.OutputSchema != nil {
			tool.OutputSchema = outputSchema(offer.OutputSchema)
		}
		tools = append(tools, tool)
	}
	return tools, nil
}

// structured is the result of an agent with an output schema. It repeats what the text says, as some clients pass on only one of the two.
type structured struct {
	Output  json.RawMessage `json:"output"`
	AgentID string          `json:"agentId"`
	Status  string          `json:"status"`
	Cost    string          `json:"cost"`
	Remarks []string        `json:"remarks,omitempty"`
}

// outputSchema describes a [structured], and moves the references of the agent's own schema along with it.
func outputSchema(own json.RawMessage) json.RawMessage {
	own, _ = json.Marshal(own) // compacts it
	own = bytes.ReplaceAll(own, []byte(`"$ref":"#/`), []byte(`"$ref":"#/properties/output/`))
	own = bytes.ReplaceAll(own, []byte(`"$ref":"#"`), []byte(`"$ref":"#/properties/output"`))
	return fmt.Appendf(nil, `{"type":"object","required":["output","agentId","status","cost"],"properties":{"output":%s,"agentId":{"type":"string"},`+
		`"status":{"type":"string"},"cost":{"type":"string"},"remarks":{"type":"array","items":{"type":"string"}}}}`, own)
}

func (s *toolServer) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	if state := request.Params.RequestState; state != "" {
		parked, ok := s.parked.LoadAndDelete(state)
		if !ok {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no call waits with that requestState; make the call afresh"}
		}
		asked := parked.(*approval)
		asked.call.request.Store(request)
		answer, _ := request.Params.InputResponses[approvalKey].(*mcp.ElicitResult)
		asked.answer <- answer
		return s.follow(ctx, asked.call)
	}
	var args arguments
	decoder := json.NewDecoder(bytes.NewReader(request.Params.Arguments))
	if decoder.DisallowUnknownFields(); decoder.Decode(&args) != nil || strings.TrimSpace(args.Prompt) == "" {
		return failure(errors.New("the arguments are prompt, a text that says what to do, and optionally resume, an agentId")), nil
	}
	return s.follow(ctx, s.start(request, args))
}

func failure(err error) *mcp.CallToolResult {
	result := new(mcp.CallToolResult)
	result.SetError(err)
	return result
}
