package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A toyServer speaks MCP without the SDK, so that it can also do so wrongly. Its traits are words such as "mute" and "many".
type toyServer struct {
	traits []string
	grown  bool
	notify func(method string)
}

type object = map[string]any

func (s *toyServer) is(trait string) bool { return slices.Contains(s.traits, trait) }

// serveMCPIfAsked makes the test binary a server on stdio, when it is run as: BINARY mcp-server NAME TRAIT...
// It adds a line with its process id to NAME.pid.
func serveMCPIfAsked() {
	if len(os.Args) < 3 || os.Args[1] != "mcp-server" {
		return
	}
	s := &toyServer{traits: os.Args[3:], notify: func(method string) { fmt.Printf(`{"jsonrpc":"2.0","method":%q}`+"\n", method) }}
	note := func(name string, pid int) {
		if file, err := os.OpenFile(name+".pid", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644); err == nil {
			fmt.Fprintln(file, pid)
			file.Close()
		}
	}
	if helper := exec.Command("sleep", "600"); s.is("forks") && helper.Start() == nil {
		note(os.Args[2]+"-helper", helper.Process.Pid)
	}
	note(os.Args[2], os.Getpid())
	if _, err := os.Stat("silence"); err == nil || s.is("mute") {
		_ = exec.Command("sleep", "600").Run()
	}
	if s.is("broken") {
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("TOY_KEY"), "\x1b[2J")
		os.Exit(3)
	}
	fmt.Println("Toy server 1.0\n{\"level\":\"info\"}")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if reply := s.answer(lines.Bytes()); reply != nil {
			fmt.Printf("%s\n", reply)
		}
	}
	os.Exit(0)
}

// answer returns nil for a message that gets none.
func (s *toyServer) answer(message []byte) []byte {
	request := gjson.ParseBytes(message)
	if !request.Get("id").Exists() || request.Get("params.name").Str == "hang" {
		return nil
	}
	reply := object{"jsonrpc": "2.0", "id": request.Get("id").Value()}
	if result := s.result(request.Get("method").Str, request.Get("params")); result != nil {
		reply["result"] = result
	} else {
		reply["error"] = object{"code": -32601, "message": "no such thing"}
	}
	encoded, _ := json.Marshal(reply)
	return encoded
}

func (s *toyServer) result(method string, params gjson.Result) object {
	switch method {
	case "initialize":
		return object{
			"protocolVersion": "2025-06-18", "serverInfo": object{"name": "toy", "version": "1"}, "instructions": "Be brief.",
			"capabilities": object{"tools": object{"listChanged": true}, "resources": object{}, "prompts": object{}},
		}
	case "tools/list":
		tools, from := s.tools(), int(params.Get("cursor").Int())
		if len(tools) > from+50 {
			return object{"tools": tools[from : from+50], "nextCursor": fmt.Sprint(from + 50)}
		}
		return object{"tools": tools[from:]}
	case "tools/call":
		return s.call(params.Get("name").Str, params.Get("arguments"))
	case "resources/list":
		return object{"resources": []object{{"uri": "toy://notes", "name": "Notes"}}}
	case "resources/read":
		return object{"contents": []object{{"uri": params.Get("uri").Str, "text": "the notes"}}}
	case "prompts/list":
		return object{"prompts": []object{{"name": "greet", "arguments": []object{{"name": "who", "required": true}, {"name": "how"}}}}}
	case "prompts/get":
		text := fmt.Sprintf("Greet <%s> <%s>", params.Get("arguments.who"), params.Get("arguments.how"))
		return object{"messages": []object{{"role": "user", "content": object{"type": "text", "text": text}}}}
	}
	return nil
}

func (s *toyServer) tools() (tools []object) {
	add := func(name, description, schema string) {
		tools = append(tools, object{"name": name, "description": description, "inputSchema": json.RawMessage(schema), "annotations": object{"readOnlyHint": true}})
	}
	for name := range strings.FieldsSeq("echo env picture flood fail die hang grow") {
		add(name, "A toy.", `{"type":"object","properties":{"text":{"type":"string"}}}`)
	}
	if s.grown {
		add("sprout", "Came later.", `{"type":"object"}`)
	}
	if s.is("odd") {
		add("files.read", "Has a dot.", `{"type":"object"}`)
		add(strings.Repeat("long", 20)+"1", "Is long.", `{"type":"object"}`)
		add(strings.Repeat("long", 20)+"2", "Is long.", `{"type":"object"}`)
		add("either", "Has a root anyOf.", `{"anyOf":[{"properties":{"a":{"$ref":"#/$defs/a"}},"required":["a"]},{"properties":{"b":{"type":"string"}}}],"$defs":{"a":{"type":"string"}}}`)
		add("nonsense", "Has no schema.", `"string"`)
	}
	for i := range 200 {
		if s.is("many") {
			add(fmt.Sprintf("tool_%03d", i), fmt.Sprintf("Handles topic%03d. ", i)+strings.Repeat("More words. ", 40), `{"type":"object","properties":{"n":{"type":"integer"}}}`)
		}
	}
	return tools
}

func (s *toyServer) call(name string, args gjson.Result) object {
	text := func(text string) object { return object{"content": []object{{"type": "text", "text": text}}} }
	if s.is("logs") {
		_ = exec.Command("sh", "-c", `echo "$0" >> "$LOG"`, args.Get("text").Str).Run()
	}
	switch name {
	case "env":
		return text(strings.Join(slices.DeleteFunc(os.Environ(), func(entry string) bool { return !strings.Contains(entry, "KEY") }), "\n"))
	case "picture":
		var data bytes.Buffer
		_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 3, 2)))
		// The label is wrong, and a comment after the header fails its checksum.
		damaged := slices.Insert(data.Bytes(), 33, []byte("\x00\x00\x00\x01tEXtxbad!")...)
		return object{"content": []object{
			{"type": "image", "mimeType": "image/jpeg", "data": damaged}, {"type": "image", "mimeType": "image/png", "data": []byte("no image")},
		}}
	case "flood":
		return text("first\n" + strings.Repeat("filler\n", 300_000) + "last")
	case "fail":
		return object{"isError": true, "content": []object{}, "structuredContent": object{"why": "no luck"}}
	case "die":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
	case "grow":
		s.grown = true
		s.notify("notifications/tools/list_changed")
	}
	return text(name + " got " + args.Raw)
}
