package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
)

func execute(t *testing.T, args string) ([]byte, error) {
	var out bytes.Buffer
	command := newCommand()
	command.SetArgs(append([]string{}, strings.Fields(args)...))
	command.SetOut(&out)
	command.SetErr(io.Discard)
	err := command.ExecuteContext(t.Context())
	return out.Bytes(), err
}

func TestJSON(t *testing.T) {
	out, err := execute(t, "safety --short -o json")
	if err != nil {
		t.Fatal(err)
	}
	var rows []map[string]json.RawMessage
	if err := json.Unmarshal(out, &rows); err != nil || len(rows) == 0 {
		t.Fatalf("the output is no array of rows (%v): %s", err, out)
	}
	for _, row := range rows {
		if row["case"] == nil || string(row["unit"]) != `"%"` || string(row["ours"]) != "100" || row["karmada"] == nil {
			t.Errorf("a row is %s", row)
		}
	}
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"":                        "name a suite: safety, write-time, decision",
		"safety speed":            `there is no suite "speed"`,
		"safety -o yaml":          "must be table or json",
		"all --short --write":     "leave out --short",
		"safety --seed 2 --write": "with seed 1",
	} {
		if out, err := execute(t, args); err == nil || !strings.Contains(err.Error(), want) || len(out) > 0 {
			t.Errorf("%q prints %q and gives the error %v, want only an error with %q", args, out, err, want)
		}
	}
}

func TestPageHasAPlaceForEverySuite(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", report.PagePath))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range suiteNames() {
		if !bytes.Contains(page, []byte("<!-- "+name+" -->")) {
			t.Errorf("%s has no place for the table of %s", report.PagePath, name)
		}
	}
}
