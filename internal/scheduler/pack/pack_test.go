package pack

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTextsComeBackAsTheyWere(t *testing.T) {
	pieces := []string{"", "\x00", "\xff", "é", `{"name":"member-0074","replicas":1}`, strings.Repeat("long ", 20_000)}
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var packer Packer
		for range 10 {
			texts := make([]string, random.IntN(4))
			for i := range texts {
				for range random.IntN(6) {
					texts[i] += pieces[random.IntN(len(pieces))]
				}
			}
			packed := packer.Pack(texts...)
			if !slices.Equal(packed.Unpack(), texts) || packed != packer.Pack(texts...) {
				t.Fatalf("seed %d: %.80q has become %.80q", seed, texts, packed.Unpack())
			}
		}
	}
}

func TestATextLikeTheFirstTakesLittleRoom(t *testing.T) {
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, 2000)
	_, _ = random.Read(noise)
	var packer Packer
	packer.Pack(string(noise))
	if size := len(packer.Pack("another " + string(noise)).data); size > 100 {
		t.Errorf("it takes %d bytes", size)
	}
}
