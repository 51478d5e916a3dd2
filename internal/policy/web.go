package policy

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// A Site is where a web call goes. A request is judged by its host, before anything is
// looked up, and then once more, with Addr or Hidden set, for each address that it dials.
type Site struct {
	// Host is in lower case and ASCII, with no final dot and no brackets.
	Host string
	Port uint16
	Addr netip.Addr
	// Hidden says that a proxy will choose the address, and that cadre cannot know which.
	Hidden bool
}

// web judges a request, or one of the addresses that it dials.
func (j *judge) web(act Action) []*obstacle {
	at := host{name: act.Site.Host, port: act.Site.Port}
	if act.Sends && j.ReadOnly() {
		return obstacles(j.changesNothing("a request other than a plain GET"))
	}
	// What approves a GET must not approve more.
	grantTo := toolFetch
	if act.Sends || j.kind == Search {
		grantTo = j.tool
	}
	unlessApproved := func(h host, why string) *obstacle {
		if anyHolds(j.approved, j.tool, h, certainly) || anyHolds(j.approved, grantTo, h, certainly) {
			return nil
		}
		return approval(show(act.Site.Host)+" "+why, Rule{Tool: grantTo, Pattern: h.String()})
	}
	// local judges what is dialled, which only a pattern that spells it out can restrict or approve.
	local := func(name string, addr netip.Addr, leadsTo string) *obstacle {
		dialled := host{name: name, port: at.port, aimed: true}
		if o := j.restricted(j.freeUse(dialled)); o != nil || isPublic(addr) {
			return o
		}
		return unlessApproved(dialled, leadsTo+"is a loopback, private or link-local address, which asks in every mode")
	}

	named, isAddress := addressOf(at.name)
	switch addr := act.Site.Addr.Unmap().WithZone(""); {
	case act.Site.Hidden:
		return obstacles(unlessApproved(at, "is reached through a proxy, which may choose a private address, so it asks in every mode"))
	case isAddress && (addr == named || addr.IsLoopback() && named.IsLoopback()):
		return obstacles(j.refused(j.freeUse(host{name: addr.String(), port: at.port, aimed: true}))) // any question was put with the host
	case addr.IsValid():
		return obstacles(local(addr.String(), addr, "leads to "+addr.String()+", and that "))
	}
	if o := j.restricted(j.use(at)); o != nil {
		return obstacles(o)
	}
	switch {
	case isAddress && !isPublic(named) && j.kind == Web: // the user chose the search service, wherever it is
		return obstacles(local(at.name, named, ""))
	case act.Sends && j.shadow:
		return obstacles(unlessApproved(at, "would get more than a GET, which a shadow cannot take back"))
	case j.unwatched():
		return nil
	}
	return obstacles(unlessApproved(at, "is a new host, and in Normal mode the agent asks first"))
}

func (j *judge) freeUse(s subject) use {
	u := j.use(s)
	u.free = true
	return u
}

// addressOf returns the address that a host stands for with no lookup.
func addressOf(name string) (netip.Addr, bool) {
	if name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return netip.IPv6Loopback(), true
	}
	addr, err := netip.ParseAddr(name)
	return addr.Unmap().WithZone(""), err == nil
}

// notPublic lists what netip takes for global, and is not: this network, carrier-grade NAT (where
// some clouds keep their metadata), protocol assignments, benchmarks, the reserved block, and in
// IPv6 the forms that tunnel to IPv4, local NAT64 and site-local addresses.
const notPublic = "0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 ::/96 2001::/32 2002::/16 64:ff9b:1::/48 fec0::/10"

func isPublic(addr netip.Addr) bool {
	if nat64 := netip.MustParsePrefix("64:ff9b::/96"); nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() &&
		!slices.ContainsFunc(strings.Fields(notPublic), func(block string) bool { return netip.MustParsePrefix(block).Contains(addr) })
}

// A host is the subject of a web call.
type host struct {
	name string
	port uint16
	// aimed is for a subject that a pattern must spell out: one that starts with a wildcard misses it.
	aimed bool
}

// String leaves out the usual ports, unless the port is what tells one local service from another.
func (h host) String() string {
	if !h.aimed && (h.port == 80 || h.port == 443) {
		return h.name
	}
	return net.JoinHostPort(h.name, strconv.Itoa(int(h.port)))
}

// matches takes HOST or HOST:PORT. A pattern that is written as a URL restricts its whole
// host, and permits only if it has no path, since the gate does not see paths.
func (h host) matches(r *rule, how sureness) bool {
	if r.blanket() {
		return !h.aimed
	}
	pattern := strings.ToLower(r.Pattern)
	if _, rest, isURL := strings.Cut(pattern, "://"); isURL {
		pattern = rest
	}
	pattern, path, _ := strings.Cut(pattern, "/")
	name, port, err := net.SplitHostPort(pattern)
	if err != nil {
		name, port = strings.Trim(pattern, "[]"), "*"
	}
	name, _ = idna.Punycode.ToASCII(strings.TrimSuffix(name, ".")) // what it cannot encode matches no host
	if addr, err := netip.ParseAddr(name); err == nil {
		name = addr.Unmap().String()
	}
	if how == certainly && strings.Trim(path, "*") != "" || h.aimed && strings.HasPrefix(name, "*") {
		return false
	}
	return matchWild(name, h.name, "*") && matchWild(port, strconv.Itoa(int(h.port)), "*")
}
