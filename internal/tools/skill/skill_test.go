package skill

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cadre/internal/catalog"
	"cadre/internal/config"
	"cadre/internal/policy"
	"cadre/internal/tool"
)

func TestManySkills(t *testing.T) {
	project := t.TempDir()
	for i := range 1000 {
		dir := filepath.Join(project, ".agents", "skills", fmt.Sprintf("s%03d", i))
		text := fmt.Sprintf("---\ndescription: About topic%03d. %s\n---\nBody %[1]d.", i, strings.Repeat("More words. ", 100))
		if os.MkdirAll(dir, 0o700) != nil || os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600) != nil {
			t.Fatal("cannot write", dir)
		}
	}
	library, err := catalog.OpenLibrary(catalog.Options{Paths: config.Paths{Project: project, Dir: project}})
	if err != nil {
		t.Fatal(err)
	}
	skill := NewFactory(library).Tools(policy.NewGate(policy.Setting{Project: project}), policy.Authority{})[0]
	if text := skill.Spec.Description; len(text) > 10_000 || !strings.Contains(text, "s000") || !strings.HasSuffix(text, "with a query.") {
		t.Errorf("the listing has %d bytes: %s", len(text), text)
	}
	for args, want := range map[string]string{`{"query": "words topic999"}`: "- s999: ", `{"name": "s999"}`: "The skill s999"} {
		plan, err := skill.Prepare(tool.Env{}, []byte(args))
		if err != nil {
			t.Fatal(err)
		}
		if out, _ := plan.Run(t.Context(), tool.Grant{}); !strings.HasPrefix(out.Text, want) || len(out.Text) > 20_000 {
			t.Errorf("%s gave %.200q", args, out.Text)
		}
	}
}
