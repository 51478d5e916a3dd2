package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"cadre/internal/policy"
)

const (
	maxRedirects = 10
	maxAddresses = 4
	maxURLBytes  = 8 << 10
	// maxBodyBytes counts a body after it is decompressed.
	maxBodyBytes   = 5 << 20
	maxHeaderBytes = 64 << 10
	// None of these times includes a wait for a person.
	lookupTime, dialTime, exchangeTime = 10 * time.Second, 10 * time.Second, time.Minute
)

// A Network is the way out.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy returns nil for a request that goes direct.
	Proxy func(*http.Request) (*url.URL, error)
}

// System returns this machine's network, with the proxies that the environment names.
func System() Network {
	return Network{net.DefaultResolver.LookupNetIP, (&net.Dialer{Timeout: dialTime}).DialContext, http.ProxyFromEnvironment}
}

// A judge is a tool.Grant's Reach.
type judge = func(ctx context.Context, site policy.Site, sends bool) error

type request struct {
	method string
	url    *url.URL
	site   policy.Site
	header http.Header
	body   string
}

// sends also counts the headers with which frameworks take a GET for another method.
func (r request) sends() bool {
	return r.method != http.MethodGet || r.body != "" ||
		slices.ContainsFunc([]string{"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"}, func(name string) bool { return r.header.Get(name) != "" })
}

// to aims the request at an address. The host is given one spelling, which is both judged and dialled.
func (r request) to(address string) (_ request, err error) {
	bad := func(why string) error {
		return fmt.Errorf("%.200q %s; write it as https://example.com/page", address, why)
	}
	if r.url, err = url.Parse(address); err != nil || r.url.Hostname() == "" || r.url.Scheme != "http" && r.url.Scheme != "https" {
		return r, bad("is not an http or https address")
	}
	if len(address) > maxURLBytes {
		return r, bad(fmt.Sprintf("is over the limit of %d bytes", maxURLBytes))
	}
	port, err := strconv.ParseUint(cmp.Or(r.url.Port(), map[string]string{"http": "80", "https": "443"}[r.url.Scheme]), 10, 16)
	if err != nil {
		return r, bad("has no valid port")
	}
	name, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(r.url.Hostname())
	name = strings.TrimRight(name, ".")
	inURL := name
	if addr, notIP := netip.ParseAddr(name); notIP == nil {
		if name = addr.Unmap().String(); addr.Unmap().Is6() {
			inURL = "[" + name + "]"
		} else {
			inURL = name
		}
	} else if err != nil || name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return r, bad("has no valid host")
	}
	if r.url.Port() != "" {
		inURL += ":" + r.url.Port()
	}
	r.url.RawQuery = escapeQuery(r.url.RawQuery)
	r.url.Host, r.site = inURL, policy.Site{Host: name, Port: uint16(port)}
	return r, nil
}

// escapeQuery escapes the bytes that a request's first line cannot hold. net/url does that only for the path.
func escapeQuery(query string) string {
	var escaped []byte
	for _, c := range []byte(query) {
		if c == ' ' || c == '"' || c > '~' {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// follow makes a request whose host the gate has let through, and follows its redirects.
func (n Network) follow(ctx context.Context, req request, reach judge) (*response, error) {
	passed := map[policy.Site]bool{req.site: true}
	once := func(site policy.Site) (err error) {
		if !passed[site] {
			err = reach(ctx, site, req.sends())
		}
		passed[site] = true // or else the call ends here
		return err
	}
	for redirects := 0; ; redirects++ {
		resp, err := n.guarded(ctx, req, once)
		if err != nil {
			return nil, err
		}
		next, err := resp.Location()
		if resp.redirected = redirects > 0; err != nil || !slices.Contains([]int{301, 302, 303, 307, 308}, resp.StatusCode) {
			return resp, nil
		}
		if redirects == maxRedirects {
			return nil, fmt.Errorf("gave up after %d redirects, at %s", maxRedirects, req.url.Redacted())
		}
		from := req
		if req, err = req.to(next.String()); err != nil {
			return nil, fmt.Errorf("a redirect cannot be followed: %w", err)
		}
		// As in a browser. A DELETE that became a GET would seem to have worked.
		if resp.StatusCode == http.StatusSeeOther && req.method != http.MethodHead || resp.StatusCode < http.StatusSeeOther && req.method == http.MethodPost {
			req.method, req.body = http.MethodGet, ""
		}
		if req.site != from.site || req.url.Scheme != from.url.Scheme { // any other header may be a credential
			req.header = http.Header{"Accept": from.header["Accept"], "Content-Type": from.header["Content-Type"]}
		}
		if err := once(req.site); err != nil {
			return nil, fmt.Errorf("%s redirects to %s. %w", from.site.Host, req.url.Redacted(), err)
		}
	}
}

// guarded makes one request. It looks the host up once, and dials only an address that has just been judged.
func (n Network) guarded(ctx context.Context, req request, reach func(policy.Site) error) (*response, error) {
	proxy, err := n.Proxy(&http.Request{URL: req.url})
	if err != nil {
		return nil, errors.New("the proxy in HTTPS_PROXY or HTTP_PROXY is not a valid address") // err may quote its password
	}
	addrs, err := n.addresses(ctx, req.site.Host)
	site := req.site
	if proxy != nil && ctx.Err() == nil {
		for _, site.Addr = range addrs {
			if err := reach(site); err != nil {
				return nil, err
			}
		}
		// The proxy looks the name up again. Under TLS, only the true host can then answer.
		if _, notIP := netip.ParseAddr(site.Host); err != nil || notIP != nil && req.url.Scheme != "https" {
			if err := reach(policy.Site{Host: site.Host, Port: site.Port, Hidden: true}); err != nil {
				return nil, err
			}
		}
		return exchange(ctx, req, &http.Transport{Proxy: http.ProxyURL(proxy), DialContext: n.Dial})
	}
	for _, site.Addr = range addrs[:min(len(addrs), maxAddresses)] {
		if err := reach(site); err != nil {
			return nil, err
		}
		var conn net.Conn
		if conn, err = n.Dial(ctx, "tcp", netip.AddrPortFrom(site.Addr, site.Port).String()); err == nil {
			defer conn.Close()
			return exchange(ctx, req, &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }})
		}
	}
	return nil, fmt.Errorf("cannot reach %s: %w", req.url.Host, err)
}

// addresses returns at least one, IPv4 first, since a machine with no route for IPv6 may wait long to learn that.
func (n Network) addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	addrs, err := n.Lookup(ctx, "ip", host)
	for i := range addrs {
		addrs[i] = addrs[i].Unmap()
	}
	slices.SortStableFunc(addrs, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return addrs, err
}

// exchange sends a request over a connection of its own, and reads the answer. It follows no redirect.
func exchange(ctx context.Context, req request, transport *http.Transport) (*response, error) {
	transport.DisableKeepAlives, transport.ForceAttemptHTTP2, transport.MaxResponseHeaderBytes = true, true, maxHeaderBytes
	ctx, cancel := context.WithTimeoutCause(ctx, exchangeTime, fmt.Errorf("no whole answer within %s", exchangeTime))
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, req.method, req.url.String(), strings.NewReader(req.body))
	if err != nil {
		return nil, err
	}
	out.Header = req.header.Clone()
	out.Header.Del("Accept-Encoding") // so that the transport asks for gzip, and undoes it
	out.Header.Set("User-Agent", cmp.Or(out.Header.Get("User-Agent"), "Mozilla/5.0 (compatible; cadre)"))
	if user := req.url.User; user != nil && out.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	var data []byte
	resp, err := transport.RoundTrip(out)
	if err == nil {
		defer resp.Body.Close()
		data, err = io.ReadAll(io.LimitReader(resp.Body, maxBodyBytes))
	}
	if err != nil {
		return nil, fmt.Errorf("the request to %s failed: %w", req.url.Host, err)
	}
	return &response{Response: resp, data: data}, nil
}
