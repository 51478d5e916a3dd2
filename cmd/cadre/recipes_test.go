//go:build unix

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"cadre/internal/sandbox"
	"cadre/internal/scripted"
)

// recipeProject returns the example with a suite that one reply can pass. It has fewer cases than there are shards.
func recipeProject(t *testing.T) string {
	dir := copyOfExample(t)
	saveText(t, filepath.Join(dir, strings.TrimSuffix(exampleAgent, ".md")+".eval.yaml"), `cases:
  - {name: first-case, task: One, expect: {answer_matches: Right}}
  - {name: second-case, task: Two, expect: {answer_matches: Right}}`)
	return dir
}

// checkRecipe has run go through a recipe's shards and then its merge, which must leave its reports in dir.
func checkRecipe(t *testing.T, run func(t *testing.T, env []string, dir string) (shardCodes []int, output string, mergeCode int)) {
	for name, want := range map[string]struct {
		reply      scripted.Reply
		shardCodes []int
		mergeCode  int
		says       string
	}{
		"passing":  {scripted.Reply{Text: "Right", Times: -1}, []int{0, 0, 0, 0}, 0, "(20/20)"},
		"failing":  {scripted.Reply{Text: "Wrong", Times: -1}, []int{0, 0, 0, 0}, 1, "(0/20)"},
		"no model": {scripted.Reply{Status: http.StatusUnauthorized, Error: "bad key", Times: -1}, []int{1, 1, 0, 0}, 2, "the shard was stopped"},
	} {
		t.Run(name, func(t *testing.T) {
			server, dir := scripted.Start(scripted.Script{Conversations: []scripted.Conversation{{Replies: []scripted.Reply{want.reply}}}}), t.TempDir()
			defer server.Close()
			shardCodes, output, mergeCode := run(t, modelEnv(server, t.TempDir()), dir)
			if !slices.Equal(shardCodes, want.shardCodes) || mergeCode != want.mergeCode || !strings.Contains(output, want.says) {
				t.Errorf("the shards exit with %v and the merge with %d, want %v and %d:\n%s", shardCodes, mergeCode, want.shardCodes, want.mergeCode, output)
			}
			for _, report := range []string{"eval.xml", "eval.html"} {
				if want.mergeCode != 2 && !strings.Contains(fileText(t, filepath.Join(dir, report)), "second-case") {
					t.Errorf("%s lacks a case", report)
				}
			}
		})
	}
}

func TestKubernetesRecipe(t *testing.T) {
	if runtime.GOOS != "linux" || !sandbox.CanConfine() {
		t.Skip("the Job needs Landlock")
	}
	t.Parallel()
	text := fileText(t, "../../examples/ci/kubernetes.yaml")
	first, _, _ := strings.Cut(text, "\n---\n")
	var job struct {
		Spec struct {
			Completions int
			Template    struct {
				Spec struct {
					Containers []struct {
						Command []string
						Env     []struct{ Name, Value string }
					}
				}
			}
		}
	}
	if err := yaml.Load([]byte(first), &job); err != nil {
		t.Fatal(err)
	}
	container := job.Spec.Template.Spec.Containers[0]
	checkRecipe(t, func(t *testing.T, env []string, dir string) (shardCodes []int, output string, mergeCode int) {
		for _, variable := range container.Env {
			if filepath.IsAbs(variable.Value) { // a volume
				variable.Value = filepath.Join(dir, variable.Value)
				if err := os.MkdirAll(variable.Value, 0o700); err != nil {
					t.Fatal(err)
				}
			}
			env = append(env, variable.Name+"="+variable.Value)
		}
		for index := range job.Spec.Completions {
			_, code := runIn(t, recipeProject(t), append(env, "JOB_COMPLETION_INDEX="+strconv.Itoa(index)), container.Command[2])
			shardCodes = append(shardCodes, code)
		}
		output, mergeCode = runIn(t, dir, keyless(t), regexp.MustCompile(`cadre agent eval --merge .*`).FindString(text)+" 2>&1")
		return shardCodes, output, mergeCode
	})
}

type workflow struct {
	Env  map[string]string
	Jobs map[string]struct {
		Strategy struct{ Matrix struct{ Shard []string } }
		Steps    []struct {
			Run, Uses string
			Env, With map[string]string
		}
	}
}

// A runner stands in for GitHub's. It runs a job's shell lines, and moves its artifacts.
type runner struct {
	workflow
	// context holds the values of expressions, in pairs.
	context   []string
	artifacts map[string]string
}

// run returns the output and exit code of the last shell step. The earlier ones must pass.
func (r *runner) run(t *testing.T, job, dir string, env []string, context ...string) (output string, code int) {
	temp := t.TempDir()
	expand := strings.NewReplacer(slices.Concat(r.context, context, []string{"${{ runner.temp }}", temp})...).Replace
	saveText(t, temp+"/path", "")
	for _, step := range r.Jobs[job].Steps {
		switch {
		case step.Run != "" && code != 0:
			t.Fatalf("%s: exit code %d: %s", job, code, output)
		case step.Run != "":
			// Only the cadre that the job installs is on the path.
			path := strings.ReplaceAll(fileText(t, temp+"/path"), "\n", ":") + "/usr/bin:/bin"
			own := append(slices.Clip(env), "RUNNER_TEMP="+temp, "GITHUB_PATH="+temp+"/path", "PATH="+path)
			for _, variables := range []map[string]string{r.Env, step.Env} {
				for name, value := range variables {
					own = append(own, name+"="+expand(value))
				}
			}
			output, code = runIn(t, dir, own, "exec 2>&1\n"+step.Run)
		case strings.Contains(step.Uses, "upload-artifact") && job == "eval":
			path := expand(step.With["path"])
			r.artifacts[filepath.Base(path)] = fileText(t, path)
		case strings.Contains(step.Uses, "download-artifact"):
			for name, content := range r.artifacts {
				saveText(t, filepath.Join(dir, name), content)
			}
		}
	}
	return output, code
}

// TestGitHubRecipe needs curl, and in CADRE_TEST_ACTIONLINT a folder with actionlint and shellcheck.
func TestGitHubRecipe(t *testing.T) {
	const path = "../../examples/ci/github-actions.yml"
	linters := os.Getenv("CADRE_TEST_ACTIONLINT")
	if linters == "" {
		t.Skip("set CADRE_TEST_ACTIONLINT")
	}
	t.Parallel()
	// actionlint passes over shell lines in silence if it finds no shellcheck.
	if output, code := runIn(t, ".", []string{"PATH=" + linters}, "shellcheck --version; actionlint "+path); code != 0 {
		t.Errorf("exit code %d:\n%s", code, output)
	}

	host := httptest.NewServer(http.FileServer(http.Dir(binDir)))
	defer host.Close()
	r := runner{artifacts: map[string]string{}, context: []string{
		"${{ vars.CADRE_URL }}", host.URL + "/cadre",
		"${{ vars.CADRE_SHA256 }}", fmt.Sprintf("%x", sha256.Sum256([]byte(fileText(t, filepath.Join(binDir, "cadre"))))),
		"${{ secrets.ANTHROPIC_API_KEY }}", scripted.Key,
	}}
	if err := yaml.Load([]byte(fileText(t, path)), &r.workflow); err != nil {
		t.Fatal(err)
	}
	checkout := recipeProject(t)
	runIn(t, checkout, keyless(t), "git init -q; git add .")
	checkRecipe(t, func(t *testing.T, env []string, dir string) (shardCodes []int, output string, mergeCode int) {
		shards := r.Jobs["eval"].Strategy.Matrix.Shard
		for _, shard := range shards {
			_, code := r.run(t, "eval", checkout, env, "${{ matrix.shard }}", shard, "${{ strategy.job-total }}", strconv.Itoa(len(shards)))
			shardCodes = append(shardCodes, code)
		}
		output, mergeCode = r.run(t, "merge", dir, keyless(t))
		return shardCodes, output, mergeCode
	})

	if output, code := r.run(t, "replay", checkout, keyless(t)); code != 0 || !strings.Contains(output, "Same behaviour") {
		t.Errorf("the replay exits with %d:\n%s", code, output)
	}
	agent := filepath.Join(checkout, exampleAgent)
	saveText(t, agent, fileText(t, agent)+"Be kind.\n")
	if output, code := r.run(t, "replay", checkout, keyless(t)); code == 0 || !strings.Contains(output, "Diverged") {
		t.Errorf("with another prompt, the replay exits with %d:\n%s", code, output)
	}
}
