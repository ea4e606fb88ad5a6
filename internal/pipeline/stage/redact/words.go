package redact

import (
	"math"
	"strings"
)

// Entropy cannot tell a key from a name: Ed25519PrivateKey has more of it than most
// keys in hex. What differs is which character follows which.

// followers has, for each letter from a to z, the letters that often come after it in
// English and in code.
var followers = [26]string{
	"bcdfgiklmnprstuvwxy", "aeilorsuy", "acehiklorstuy", "adeiorsuy", "acdefglmnpqrstvwxy", "aefilortuy",
	"aeghilnorsu", "aeiortu", "abcdefglmnoprstvxz", "aeosu", "aeis", "adeilostuy", "abeimopsu",
	"acdefgiklnostuvy", "abcdfgiklmnoprstuvw", "aehiloprstuy", "u", "acdegiklmnorstuvy", "acehiklopstuwy",
	"acehiloprstuy", "abcdefgilmnprst", "aei", "aehinors", "aceipt", "eimnopst", "aeio",
}

// The least oddness of a random value, by how much its place or name gives away.
const (
	oddIfExpected   = -2
	oddIfUnexpected = 12
)

// oddness is about how many bits likelier it is that text was drawn at random than
// that it is made of words. It is below zero for words, and grows with a random text's length.
func oddness(text string) (bits float64) {
	for i := 1; i < len(text); i++ {
		bits += pairOddness(text[i-1], text[i])
	}
	return bits
}

func pairOddness(first, second byte) float64 {
	switch {
	case isLower(first) && isUpper(second):
		return 1.5
	case isLetter(first) && isLetter(second):
		return letterOddness(first, second)
	case isDigit(first) && isDigit(second):
		return 0.2
	case isLetter(first) && isDigit(second), isDigit(first) && isLetter(second):
		return 2.2
	case strings.IndexByte("_-. ", second) >= 0:
		return -1.5
	case second == '+':
		return 2
	default:
		return 0
	}
}

func letterOddness(first, second byte) float64 {
	switch {
	case strings.IndexByte(followers[first|0x20-'a'], second|0x20) < 0:
		return 2.2
	case isUpper(second):
		return -0.8
	default:
		return -1.3
	}
}

func isWords(text string) bool { return oddness(text) < oddIfExpected }

// isRandom reports whether value is a token with at least so much oddness.
func isRandom(value string, least float64) bool {
	const shortest, leastEntropy = 8, 2.3
	return len(value) >= shortest && onlyOf(value, isTokenByte) && oddness(value) >= least &&
		entropy(value) > leastEntropy && !isAlphabet(value)
}

// isAlphabet finds the run of letters that stands for a key in examples.
func isAlphabet(text string) bool { return strings.Contains(strings.ToLower(text), "abcdefghijkl") }

// entropy is Shannon's, in bits for each byte.
func entropy(text string) (bits float64) {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	for _, count := range counts {
		if count > 0 {
			share := float64(count) / float64(len(text))
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// wordsOf splits a name such as dbPassword, APIKey or DB_PASSWORD_2 into its words, in lower case.
func wordsOf(name string) (words []string) {
	start := 0
	for i := 0; i <= len(name); i++ {
		ends := i == len(name) || !isLetter(name[i])
		if (ends || beginsWord(name, i)) && i > start {
			words = append(words, strings.ToLower(name[start:i]))
			start = i
		}
		if ends {
			start = i + 1
		}
	}
	return words
}

func beginsWord(name string, i int) bool {
	return i > 0 && isUpper(name[i]) && (isLower(name[i-1]) || i+1 < len(name) && isLower(name[i+1]))
}

func onlyOf(text string, fits func(byte) bool) bool { return lengthOf(text, fits) == len(text) }

// lengthOf counts the bytes at the start of text that fit.
func lengthOf(text string, fits func(byte) bool) (length int) {
	for length < len(text) && fits(text[length]) {
		length++
	}
	return length
}

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

func isNameByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' }

func isTokenByte(c byte) bool { return isNameByte(c) || strings.IndexByte("+/=~%", c) >= 0 }
