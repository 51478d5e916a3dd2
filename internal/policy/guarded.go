package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// privateInHome lists the key stores and credentials below the user's home.
const privateInHome = `
	.ssh .gnupg .password-store .local/share/keyrings Library/Keychains
	.aws .azure .config/gcloud .kube .oci .config/doctl .vault-token .terraform.d/credentials.tfrc.json
	.netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .pgpass
	.npmrc .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials
	.docker/config.json .config/containers/auth.json .cache/huggingface/token
	.claude.json .claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json
	.local/share/opencode/auth.json .config/github-copilot .copilot/config.json`

// privateInCadreHome lists what stays private when the project lies in cadre's home.
const privateInCadreHome = "config.yaml plugins projects work"

// toolFolders lists where cadre and other tools keep their configuration and agents.
const toolFolders = `.cadre .agents .claude .claude-plugin .codeartsdoer .codebolt .coals .coalcode
	.opencode .config/opencode .github/agents .copilot .gemini .codex .cursor`

// toolFiles lists the other names whose change could make something run.
const toolFiles = `.git .mcp.json opencode.json opencode.jsonc`

// privatePlaces are the files and folders that hold the user's credentials.
type privatePlaces struct {
	// paths holds each as it is named and, if that differs, as it resolves. It
	// leaves out any that the project lies in, which commands have to enter.
	paths []string
	// all and inProject are folded. A place that the project lies in is not in it.
	all, inProject []string
}

func (g *Gate) findPrivate() privatePlaces {
	var p privatePlaces
	if g.setting.CadreHome != "" {
		p.paths = append(p.paths, g.setting.CadreHome)
		if within(locate(g.setting.CadreHome).exact, g.project.exact) {
			for rel := range strings.FieldsSeq(privateInCadreHome) {
				p.paths = append(p.paths, filepath.Join(g.setting.CadreHome, rel))
			}
		}
		// The copies of isolated agents are large, so their folder may be a link to another disk.
		if work := g.resolve(filepath.Join(g.setting.CadreHome, "work")); !within(locate(g.setting.CadreHome).exact, locate(work).exact) {
			p.paths = append(p.paths, work)
		}
	}
	if g.setting.Home != "" {
		for rel := range strings.FieldsSeq(privateInHome) {
			named := filepath.Join(g.setting.Home, rel)
			p.paths = appendNew(appendNew(p.paths, named), g.resolve(named))
		}
	}
	for _, place := range p.paths {
		folded := locate(place).folded
		p.all = append(p.all, folded)
		if rel, _ := below(g.project.folded, folded); rel != "" {
			p.inProject = append(p.inProject, folded)
		}
	}
	p.paths = slices.DeleteFunc(p.paths, func(place string) bool { return within(locate(place).exact, g.project.exact) })
	return p
}

// IsPrivate reports whether a resolved path lies among the user's credentials, or in cadre's home.
func (g *Gate) IsPrivate(path string) bool { return g.isPrivate(locate(path)) }

func (g *Gate) isPrivate(at location) bool {
	places := g.private().all
	if within(g.project.exact, at.exact) {
		places = g.private().inProject
	}
	return slices.ContainsFunc(places, func(place string) bool { return within(place, at.folded) })
}

func (g *Gate) isSecret(at location) bool {
	return secretName(path.Base(at.folded)) || systemSecret(at.folded) || g.isPrivate(at) && !g.isLent(at)
}

func secretName(name string) bool {
	ext := path.Ext(name)
	switch {
	case oneOf(name, ".env", ".envrc", ".dev.vars", ".netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token"):
		return true
	case strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".envrc.") || ext == ".env" && name != "go.env":
		return !containsAny(name, "example", "sample", "template") && !oneOf(ext, ".dist", ".defaults", ".schema", ".tpl", ".tmpl", ".ts")
	case ext == ".pem":
		return containsAny(name, "priv", "key") && !strings.Contains(name, "pub") || !containsAny(name, "cert", "chain", "pub")
	case strings.HasPrefix(name, "id_") && oneOf(ext, "", ".bak", ".old"):
		return containsAny(name, "rsa", "dsa", "ed25519")
	}
	return oneOf(ext, ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore")
}

// systemSecret reports whether a path shows passwords, or the keys that a process holds.
func systemSecret(at string) bool {
	if within("/proc", at) {
		return oneOf(path.Base(at), "environ", "cmdline", "mem", "kcore")
	}
	return oneOf(at, "/etc/shadow", "/etc/gshadow", "/dev/mem") || strings.HasPrefix(at, "/etc/ssh/") && strings.HasSuffix(at, "_key")
}

// isProtected reports whether writing the file could change what runs, or with what authority.
func (g *Gate) isProtected(f *file) bool {
	if g.isPrivate(f.resolved) {
		return true
	}
	// Only the part below the project counts, wherever the project itself lies.
	rel, inside := below(g.project.folded, f.resolved.folded)
	if !inside {
		return protectedName(f.resolved.folded)
	}
	namedRel, _ := below(g.project.folded, f.named.folded)
	return protectedName(rel) || protectedName(namedRel) || g.isLinkedAgentFile(f.resolved)
}

func protectedName(rel string) bool {
	rel = strings.ReplaceAll("/"+rel+"/", "/.cadre/specs/", "/specs/")
	for name := range strings.FieldsSeq(toolFolders + " " + toolFiles) {
		if strings.Contains(rel, "/"+name+"/") {
			return true
		}
	}
	return false
}

// isLinkedAgentFile reports whether a folder such as .claude/agents is a link that leads to the file.
func (g *Gate) isLinkedAgentFile(at location) bool {
	for folder := range strings.FieldsSeq(toolFolders) {
		agents := filepath.Join(g.setting.Project, strings.TrimSuffix(folder, "/agents"), "agents")
		if target := locate(g.resolve(agents)).folded; within(target, at.folded) && !within(target, g.project.folded) {
			return true
		}
	}
	return false
}

func oneOf(text string, choices ...string) bool {
	return slices.Contains(choices, text)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
