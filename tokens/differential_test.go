package tokens

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
)

var edgeCases = map[string]string{
	"contractions":         "I'm we'RE they'Ve she'LL he'd it's can't 'tis x'r x'l x'",
	"stacked contractions": "shouldn't've ''s 's's 1's",
	"folded contractions":  "it'ſ it’s 'ſa",
	"mixed case":           "parseHTTPResponse XMLHttp ABC aB ǅǅa",
	"caseless in capitals": "A中B AB中CD中EF ʰAB ABʰ's 中Ab",
	"marks":                "\u0301 \u0301AB \u0301Ab !\u0301A !!\u0301a e\u0301\u0301X 1\u0301\n",
	"numbers":              "1 12 123 1234567 ١٢٣٤ ½Ⅷ²3 a1b",
	"symbols":              "a ... b;\n\n/c */\r\n//\n  !x \t!",
	"blank lines":          "a\n \n\tb \r\n\r\n  c\r\r d",
	"trailing blanks":      "a   ",
	"unicode spaces":       "a\u00a0\u00a0b\u0085\u0085c\u2028\u3000 1\v\f!\u200b\ufeffd",
	"controls":             "\x00\x1b[31mred\x1b[0m\x7f\x1c\x1f ",
	"astral":               "👩‍👩‍👧 𝐀𝐚𝟏 𠀀\U000e0100\U0010ffff",
	"invalid bytes":        "\xff\xfe\xfd a\x80b \xe4\xb8 \xed\xa0\x80 \xc0\xaf\ufffd\xf0\x9f",
	"special tokens":       "<|endoftext|><|fim_prefix|>",
}

func TestEdgeCases(t *testing.T) {
	all := subjects(t)
	for name, text := range edgeCases {
		t.Run(name, func(t *testing.T) {
			for _, s := range all {
				// Cutting at every byte puts each construct at the start and at the end.
				for i := range len(text) {
					s.check(t, text[:i])
					s.check(t, text[i:])
				}
			}
		})
	}
}

func TestRunsAroundTheMergeLimits(t *testing.T) {
	for _, s := range subjects(t) {
		for _, unit := range []string{"a", "A", " ", "\n", "\t", "=", "/", "7", "ab", " \n", "中", "─", "\xff"} {
			for _, n := range []int{3, 63, 64, 65, 66, 127, 128, 129, 255, 256, 257, 700} {
				s.check(t, strings.Repeat(unit, n))
			}
		}
	}
}

func TestRandomText(t *testing.T) {
	atoms := []string{
		"a", "e", "s", "t", "l", "S", "E", "L", "the", "ing", "The", "'", "'s", "'RE", "'ll", "'v", "'d", "'M",
		" ", " ", "  ", "\t", "\n", "\r", "\v", "\u00a0", "\u0085", "\u2028", "\u3000",
		"0", "42", "½", "٣", "/", ".", "-", "_", "{", "\x00", "\x7f", "😀", "\ufffd",
		"é", "É", "ǅ", "ʰ", "中", "ſ", "İ", "\u212a", "\u0301", "\u093e", "𝐀", "𝐚", "\xff", "\xe4\xb8",
	}
	for _, s := range subjects(t) {
		rng := rand.New(rand.NewPCG(2, 2))
		for range 10000 {
			var b strings.Builder
			for range 1 + rng.IntN(16) {
				switch atom := atoms[rng.IntN(len(atoms))]; rng.IntN(20) {
				case 0:
					b.WriteRune(rng.Int32N(unicode.MaxRune >> rng.IntN(12)))
				case 1:
					b.WriteString(strings.Repeat(atom, rng.IntN(40)))
				default:
					b.WriteString(atom)
				}
			}
			s.check(t, b.String())
		}
	}
}

func TestRandomLongPieces(t *testing.T) {
	for _, s := range subjects(t) {
		rng := rand.New(rand.NewPCG(3, 3))
		for _, alphabet := range []string{"ab", "etaoinshr", "ACGT", " \t\n", "-=*#/", "的一是不了"} {
			runes := []rune(alphabet)
			for range 50 {
				piece := make([]rune, 1+rng.IntN(400))
				for i := range piece {
					piece[i] = runes[rng.IntN(len(runes))]
				}
				s.check(t, string(piece))
			}
		}
	}
}

func FuzzCount(f *testing.F) {
	for _, text := range edgeCases {
		f.Add(text)
	}
	f.Add(strings.Repeat("ab", 80) + strings.Repeat(" ", 150))
	all := subjects(f)
	f.Fuzz(func(t *testing.T, text string) {
		// tiktoken-go is quadratic, so long input would starve the fuzzer.
		text = text[:min(len(text), 1024)]
		for _, s := range all {
			s.check(t, text)
		}
	})
}
