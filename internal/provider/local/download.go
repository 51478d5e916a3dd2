package local

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cadre/internal/provider/wire"
)

// A download follows what llama-server fetches. That shows its progress only on a
// terminal, so the unfinished files in the Hugging Face cache are watched instead.
type download struct {
	repository, blobs string
	hub               *wire.Service

	sizes    map[string]int64 // of the repository's files, by the names of their blobs
	leftOver map[string]int64 // what earlier downloads did not finish
	tenths   int64            // as last reported
	told     time.Time
}

// watchDownload returns nil for a model that is in a file.
func (m *launchedModel) watchDownload() *download {
	repository, _, _ := strings.Cut(m.from.repository, ":")
	address, err := url.Parse(cmp.Or(m.Getenv("MODEL_ENDPOINT"), m.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if repository == "" || err != nil {
		return nil
	}
	home, _ := os.UserHomeDir()
	cache := cmp.Or(m.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	cache = filepath.Join(cmp.Or(m.Getenv("HF_HOME"), filepath.Join(cache, "huggingface")), "hub")
	cache = cmp.Or(m.Getenv("LLAMA_CACHE"), m.Getenv("HF_HUB_CACHE"), m.Getenv("HUGGINGFACE_HUB_CACHE"), cache)
	d := &download{
		repository: repository, blobs: filepath.Join(cache, "models--"+strings.ReplaceAll(repository, "/", "--"), "blobs"),
		hub: &wire.Service{BaseURL: address, Key: m.Getenv("HF_TOKEN"), Client: m.Client},
	}
	d.leftOver = d.unfinished()
	return d
}

// unfinished returns how much there is of each blob that is not whole.
func (d *download) unfinished() map[string]int64 {
	sizes := map[string]int64{}
	entries, _ := os.ReadDir(d.blobs)
	for _, entry := range entries {
		name, isUnfinished := strings.CutSuffix(entry.Name(), ".downloadInProgress")
		if info, err := entry.Info(); err == nil && isUnfinished {
			sizes[name] = info.Size()
		}
	}
	return sizes
}

// look returns the bytes fetched, or zero if nothing is under way, and a report if one is due.
func (d *download) look(ctx context.Context) (fetched int64, report string) {
	if d == nil {
		return 0, ""
	}
	var growing []string
	for name, size := range d.unfinished() {
		if size != d.leftOver[name] {
			fetched, growing = fetched+size, append(growing, name)
		}
	}
	if fetched == 0 {
		return 0, ""
	}
	const reminder = 30 * time.Second
	total := d.size(ctx, growing)
	report, tenths := fmt.Sprintf("downloading %s: %.1f", d.repository, float64(fetched)/1e6), int64(0)
	if total >= fetched {
		report, tenths = report+fmt.Sprintf(" of %.1f MB (%d%%)", float64(total)/1e6, 100*fetched/total), 10*fetched/total
	} else {
		report += " MB"
	}
	if tenths == d.tenths && time.Since(d.told) < reminder {
		return fetched, ""
	}
	d.tenths, d.told = tenths, time.Now()
	return fetched, report
}

// size returns the whole size of some blobs, or zero if the hub does not say.
func (d *download) size(ctx context.Context, blobs []string) (total int64) {
	if d.sizes == nil {
		d.sizes = map[string]int64{}
		files, _ := d.hub.Query(ctx, prompt(d.hub), "/api/models/"+d.repository+"/tree/main?recursive=true", nil, "0")
		for _, file := range files.Array() {
			d.sizes[file.Get("lfs.oid").Str] = file.Get("size").Int()
		}
	}
	for _, name := range blobs {
		total += d.sizes[name]
	}
	return total
}
