package main

import (
	"go/parser"
	"go/token"
	"testing"
)

func TestEachEditMatchesItsFile(t *testing.T) {
	for _, g := range guards {
		text, err := g.edited("../../..")
		if err == nil {
			_, err = parser.ParseFile(token.NewFileSet(), g.file, text, parser.SkipObjectResolution)
		}
		if err != nil {
			t.Errorf("%s: %v", g.name, err)
		}
	}
}
