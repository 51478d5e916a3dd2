package workspace

import "strconv"

const recordHeader = "cadre copy 1\n"

// A record is what is stored about a copy.
type record struct {
	Origin string
	// Ready is false while the folder is being filled or emptied, and so holds no work.
	Ready bool
	// Swept says that the folder held just Base when this was stored.
	Swept bool
	// Base is the copy as it was made, or last merged.
	Base tree
	// Rerouted holds the origin's target for each link that has another in the copy.
	Rerouted map[string]string
	// Lent is what the copy got for the origin's ignored paths, and for its git folders.
	Lent tree
}

func (s *Store) save(name string, r record) error {
	text := sheet(recordHeader).trees(map[string]tree{"base": r.Base, "lent": r.Lent})
	for path, target := range r.Rerouted {
		text = text.line("rerouted", path, target)
	}
	state := strconv.FormatBool(r.Ready)
	if r.Swept {
		state = "swept"
	}
	return s.write(name, text.line("end", r.Origin, state))
}

func (s *Store) load(name string) (record, error) {
	r := record{Base: s.treeFor(name), Rerouted: map[string]string{}, Lent: tree{}}
	err := readSheet(s.path(name), recordHeader, map[string]tree{"base": r.Base, "lent": r.Lent}, func(l line) bool {
		switch l.word {
		case "rerouted":
			r.Rerouted[l.key] = l.value
		case "end":
			r.Origin, r.Ready, r.Swept = l.key, l.value == "true", l.value == "swept"
		default:
			return false
		}
		return true
	})
	if err != nil {
		return record{}, err
	}
	return r, nil
}

// treeFor returns a tree with room for the entries of the named file.
func (s *Store) treeFor(name string) tree {
	file, _ := lstat(s.path(name))
	return make(tree, file.Size/usualLine)
}
