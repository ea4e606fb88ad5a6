package lean

import (
	"strconv"
	"strings"

	"github.com/ibid/ibid/internal/text/lazy"
)

var (
	// escapeCode is a control sequence, a title or link, or a short escape, as ECMA-48 has them.
	escapeCode = lazy.Regexp(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*\x07?|[ -/]*[0-~])`)
	colourCode = lazy.Regexp(`\x1b\[[\d;:]*m`)
)

// withoutEscapes returns the words of a line as a terminal shows them.
func withoutEscapes(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return escapeCode().ReplaceAllLiteralString(line, "")
}

func coloursOf(line string) []string {
	if !strings.Contains(line, "\x1b") {
		return nil
	}
	return colourCode().FindAllString(line, -1)
}

// isRed reports whether a colour code turns the text or its background red.
func isRed(code string) bool {
	var numbers []int
	for field := range strings.FieldsFuncSeq(code, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(field) // Too large a number is no colour.
		numbers = append(numbers, number)
	}
	for len(numbers) > 0 {
		size, red := 1, false
		extended := numbers[0] == 38 || numbers[0] == 48
		switch {
		case extended && len(numbers) >= 3 && numbers[1] == 5:
			size, red = 3, isRedInPalette(numbers[2])
		case extended && len(numbers) >= 5 && numbers[1] == 2:
			size, red = 5, 2*numbers[2] > 3*max(numbers[3], numbers[4])
		default:
			red = numbers[0] == 31 || numbers[0] == 41 || numbers[0] == 91 || numbers[0] == 101
		}
		if red {
			return true
		}
		numbers = numbers[size:]
	}
	return false
}

// isRedInPalette knows the 256 colours: 16 named ones, a cube with six steps a side, and greys.
func isRedInPalette(colour int) bool {
	if colour < 16 || colour >= 232 {
		return colour == 1 || colour == 9
	}
	cube := colour - 16
	return cube/36 >= max(cube/6%6, cube%6)+3
}
