package web

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"cadre/internal/plain"
	"cadre/internal/tool"
	"cadre/internal/tools/files"
)

type response struct {
	*http.Response
	data       []byte
	redirected bool
}

func (r *response) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(cmp.Or(r.Header.Get("Content-Type"), http.DetectContentType(r.data)))
	return mediaType
}

func (r *response) remarks() (text string) {
	if r.redirected {
		text = "[Redirected to " + r.Request.URL.Redacted() + "]\n"
	}
	if len(r.data) == maxBodyBytes {
		text += fmt.Sprintf("[Only the first %d MB were read.]\n", maxBodyBytes>>20)
	}
	return text
}

// content returns the body as text or as an image.
func (r *response) content() (output tool.Output, err error) {
	output.Failed = r.StatusCode >= http.StatusBadRequest
	switch sniffed, packing := http.DetectContentType(r.data), r.Header.Get("Content-Encoding"); { // the transport has undone gzip, if it asked for it
	case len(r.data) > 0 && slices.Contains([]string{"gzip", "deflate", "br", "zstd"}, strings.ToLower(packing)):
		output.Text = fmt.Sprintf("[%d bytes compressed with %s, which was not asked for and cannot be read.]", len(r.data), packing)
	case strings.HasPrefix(sniffed, "image/"):
		output.Text, output.Images, err = files.Picture(r.data)
	case !strings.HasPrefix(sniffed, "text/") && !strings.HasPrefix(r.mediaType(), "text/"):
		output.Text = fmt.Sprintf("[%d bytes of %s, which is neither text nor an image.]", len(r.data), r.mediaType())
	default:
		// With no charset in the header, the library goes by the first 1,024 bytes. UTF-8 may come later, and be cut at the end.
		text := string(r.data)
		encoding, _, certain := charset.DetermineEncoding(r.data, r.Header.Get("Content-Type"))
		if certain || !utf8.ValidString(text[:plain.RuneStart(text, maxBodyBytes-1)]) {
			text, err = encoding.NewDecoder().String(text)
		}
		output.Text = plain.Decode(text)
	}
	return output, err
}
