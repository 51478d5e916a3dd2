package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format

	"cadre/internal/llm"
)

const (
	// What is sent stays well inside the strictest limits of the APIs: 5 MB in
	// base64, and 2,000 pixels a side once a request holds many images.
	maxSentBytes = 2 << 20
	maxSentSide  = 2000

	maxImageFile   = 32 << 20
	maxImagePixels = 50_000_000
)

func hasImageName(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path)))
}

// Picture returns an image in a form that every model takes, and a line on it. It returns no image for other data.
func Picture(data []byte) (string, []llm.Image, error) {
	return readBinary(bytes.NewReader(data), int64(len(data)))
}

// readBinary returns an image, whatever the file is called, or says that there is none.
func readBinary(content io.Reader, size int64) (string, []llm.Image, error) {
	var data bytes.Buffer
	content = io.TeeReader(io.LimitReader(content, maxImageFile), &data)
	config, format, err := image.DecodeConfig(content)
	switch {
	case errors.Is(err, image.ErrFormat):
		return fmt.Sprintf("[A binary file of %s: neither text nor a PNG, JPEG, GIF or WebP image. Use the shell to inspect it.]", byteSize(size)), nil, nil
	case size > maxImageFile || int64(config.Width)*int64(config.Height) > maxImagePixels:
		return "", nil, fmt.Errorf("the image is over the limit of %s or %d megapixels; read a smaller copy", byteSize(maxImageFile), maxImagePixels/1_000_000)
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return "", nil, err
	}
	if format == "png" {
		data = *bytes.NewBuffer(withoutDamagedNotes(data.Bytes()))
	}
	picture, _, err := image.Decode(bytes.NewReader(data.Bytes()))
	if err != nil {
		return "", nil, fmt.Errorf("the image cannot be decoded: %w", err)
	}
	full := picture.Bounds().Size()
	if full.X == 0 || full.Y == 0 {
		return "", nil, errors.New("the image has no pixels")
	}

	text := fmt.Sprintf("%s image, %dx%d", strings.ToUpper(format), full.X, full.Y)
	if picture = shrink(picture); picture.Bounds().Size() != full {
		text += fmt.Sprintf(", shown at %dx%d", picture.Bounds().Dx(), picture.Bounds().Dy())
	} else if size <= maxSentBytes && (format == "png" || format == "jpeg") { // the formats that every server takes
		return text, []llm.Image{{MediaType: "image/" + format, Data: data.Bytes()}}, nil
	}
	sent, err := encode(picture, format == "jpeg")
	return text, []llm.Image{sent}, err
}

// withoutDamagedNotes drops a PNG's optional chunks that fail their checksum. Viewers pass over those, and image/png does not.
func withoutDamagedNotes(data []byte) []byte {
	const signature, framing = 8, 12
	kept, rest := slices.Clone(data[:signature]), data[signature:]
	for len(rest) >= framing && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-framing) {
		end := int(binary.BigEndian.Uint32(rest)) + framing
		if optional := rest[4] >= 'a'; !optional || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}

// shrink goes down by at most half at a time, so that the fast scaler skips no pixel.
func shrink(picture image.Image) image.Image {
	for {
		size := picture.Bounds().Size()
		side := max(size.X, size.Y)
		if side <= maxSentSide {
			return picture
		}
		scale := float64(max(maxSentSide, side/2)) / float64(side)
		smaller := image.NewRGBA(image.Rect(0, 0, max(1, int(float64(size.X)*scale+0.5)), max(1, int(float64(size.Y)*scale+0.5))))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), picture, picture.Bounds(), draw.Src, nil)
		picture = smaller
	}
}

func encode(picture image.Image, isPhoto bool) (llm.Image, error) {
	var data bytes.Buffer
	if !isPhoto {
		err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, picture)
		if err != nil || data.Len() <= maxSentBytes {
			return llm.Image{MediaType: "image/png", Data: data.Bytes()}, err
		}
	}
	opaque := image.NewRGBA(picture.Bounds())
	draw.Draw(opaque, opaque.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Bounds(), picture, opaque.Bounds().Min, draw.Over)
	for quality := 85; ; quality /= 2 {
		data.Reset()
		if err := jpeg.Encode(&data, opaque, &jpeg.Options{Quality: quality}); err != nil || data.Len() <= maxSentBytes || quality == 1 {
			return llm.Image{MediaType: "image/jpeg", Data: data.Bytes()}, err
		}
	}
}
