package mcp

import (
	"testing"
)

func TestFilesOfVersion1Open(t *testing.T) {
	l, err := loginFile("testdata/login-version1.json").read()
	if err != nil || l.ClientID != "client" || l.Token.RefreshToken != "refresh" || l.Token.Expiry.Year() != 2027 || len(l.Scopes) != 1 {
		t.Errorf("got %+v, %v", l, err)
	}
	offer := loadListing("testdata/listing-version1.json")
	if offer == nil || offer.Tools[0].Name != "echo" || len(offer.Tools[0].Schema) == 0 || offer.Prompts[0].Name != "greet" || !offer.HasResources {
		t.Errorf("got %+v", offer)
	}
}
