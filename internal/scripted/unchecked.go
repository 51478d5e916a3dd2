package scripted

// Frames returns a reply's stream in the format that is served at a path, for a server that
// has to be quick, and so neither checks nor keeps requests.
func Frames(path string, r Reply, promptBytes int) []string {
	f, _ := formatAt(path)
	req := &request{wantsUsage: true, blocks: []block{{tokens: promptBytes / bytesPerToken}}}
	return f.stream(req, (&Server{cache: promptCache{}}).prepare(r, req)).frames
}
