//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"cadre/internal/scripted"
)

// await returns when the output since an offset holds some text. It is quicker than to look at the screen.
func (t *terminal) await(since int, text string) (end int) {
	for deadline := time.After(patience); ; {
		t.mu.Lock()
		end, found := len(t.output), bytes.Contains(t.output[since:], []byte(text))
		t.mu.Unlock()
		if found {
			return end
		}
		select {
		case <-t.changed:
		case <-deadline:
			t.see(text)
		}
	}
}

// cpu returns the time that the program's threads have run for.
func (t *terminal) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", t.command.Process.Pid))
	for _, path := range threads {
		var ran time.Duration
		text, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(text), &ran)
		total += ran
	}
	return total
}

func (t *terminal) peakMB() (size float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", t.command.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &size)
	return size / 1024
}

func quantileMS(times []time.Duration, percent int) float64 {
	slices.Sort(times)
	return times[len(times)*percent/100].Seconds() * 1000
}

// BenchmarkScreenReady times launch to the echo of a first key, and then watches the program do nothing.
// If CADRE_BENCH_CLAUDE names Claude Code's binary, the two take turns.
func BenchmarkScreenReady(b *testing.B) {
	programs := map[string]string{"cadre": filepath.Join(binDir, "cadre")}
	if path := os.Getenv("CADRE_BENCH_CLAUDE"); path != "" {
		programs["claude"] = path
	}
	d := newDesk(b, "")
	d.write("../.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":[%q]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`,
		scripted.Key[len(scripted.Key)-20:], d.dir))
	nowhere := httptest.NewServer(http.NotFoundHandler())
	defer nowhere.Close()
	d.env = append(d.env, "ANTHROPIC_BASE_URL="+nowhere.URL, "HTTPS_PROXY="+nowhere.URL, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	ready, idleCPU, peak := map[string][]time.Duration{}, map[string][]time.Duration{}, map[string]float64{}
	for b.Loop() {
		for name, path := range programs {
			s := d.start(path)
			shown := s.await(0, "❯")
			s.press("§")
			s.await(shown, "§")
			ready[name] = append(ready[name], time.Since(s.launched))
			time.Sleep(time.Second)
			before := s.cpu()
			time.Sleep(time.Second)
			idleCPU[name], peak[name] = append(idleCPU[name], s.cpu()-before), max(peak[name], s.peakMB())
			_ = s.command.Process.Kill()
		}
	}
	for name := range programs {
		b.ReportMetric(quantileMS(ready[name], 50), name+"-ready-ms")
		b.ReportMetric(quantileMS(idleCPU[name], 50), name+"-idle-cpu-ms/s")
		b.ReportMetric(peak[name], name+"-peak-MB")
	}
}

// A stream writes a reply in the Anthropic format. The scripted server cannot pace one, and keeps every request.
type stream struct {
	http.ResponseWriter
	blocks int
}

func (s *stream) send(kind, format string, args ...any) {
	fmt.Fprintf(s, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", kind, fmt.Sprintf(format, args...))
	_ = http.NewResponseController(s.ResponseWriter).Flush()
}

func (s *stream) block(start string, deltas func(send func(delta string))) {
	s.send("content_block_start", `,"index":%d,"content_block":%s`, s.blocks, start)
	deltas(func(delta string) { s.send("content_block_delta", `,"index":%d,"delta":%s`, s.blocks, delta) })
	s.send("content_block_stop", `,"index":%d`, s.blocks)
	s.blocks++
}

// say sends a piece of text, and then again every 10 ms for as long as more is true.
func (s *stream) say(piece string, more func() bool) {
	s.block(`{"type":"text","text":""}`, func(send func(string)) {
		for delta := fmt.Sprintf(`{"type":"text_delta","text":%q}`, piece); ; time.Sleep(10 * time.Millisecond) {
			if send(delta); !more() {
				return
			}
		}
	})
}

func (s *stream) call(id int, tool, args string) {
	s.block(fmt.Sprintf(`{"type":"tool_use","id":"c%d","name":%q,"input":{}}`, id, tool), func(send func(string)) {
		send(fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, args))
	})
}

// BenchmarkScreenEcho times a key, from its write to the terminal until it comes back.
func BenchmarkScreenEcho(b *testing.B) {
	b.Run("children=32", func(b *testing.B) {
		measureEcho(b, "32 running", func(s *stream, request int, goesOn func() bool) {
			if request > 1 {
				s.say("some **more** words\n", goesOn)
			}
			for i := 0; i < 32 && request == 1; i++ {
				s.call(i, "task", `{"prompt":"Talk","subagent_type":"general"}`)
			}
		})
	})
	b.Run("turns=2000", func(b *testing.B) {
		measureEcho(b, "Turn 2000", func(s *stream, request int, _ func() bool) {
			if s.say(fmt.Sprintf("Turn %d reads `a line`.", request), func() bool { return false }); request < 2000 {
				s.call(request, "read", fmt.Sprintf(`{"path":"lines","offset":%d,"limit":1}`, request))
			}
		})
	})
}

func measureEcho(b *testing.B, ready string, reply func(s *stream, request int, goesOn func() bool)) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		s := &stream{ResponseWriter: w}
		s.send("message_start", `,"message":{"role":"assistant","usage":{"input_tokens":10}}`)
		reply(s, int(requests.Add(1)), func() bool { return r.Context().Err() == nil })
		s.send("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":10}`)
		s.send("message_stop", "")
	}))
	b.Cleanup(server.Close)
	d := newDesk(b, "", "lines", strings.Repeat("a line\n", 2000))
	d.env = append(d.env, "ANTHROPIC_BASE_URL="+server.URL)
	s := d.open("--mode", "auto")
	s.press("Go", enter)
	s.await(0, ready)
	var echoes []time.Duration
	started, before := time.Now(), s.cpu()
	for b.Loop() {
		time.Sleep(20 * time.Millisecond)
		since, pressed := s.await(0, ""), time.Now()
		s.press("§")
		s.await(since, "§")
		echoes = append(echoes, time.Since(pressed))
		s.press(backspace)
	}
	b.ReportMetric(quantileMS(echoes, 50), "median-ms")
	b.ReportMetric(quantileMS(echoes, 99), "p99-ms")
	b.ReportMetric(100*float64(s.cpu()-before)/float64(time.Since(started)), "cpu-%")
	b.ReportMetric(s.peakMB(), "peak-MB")
}
