package lean

import "slices"

const (
	// Lines are judged stride at a time, among margin more on each side. So a
	// change that lasts, such as a new hour, is not taken for an exception.
	stride = 32
	margin = 16
	// Something is common if at least 1/commonShare of the lines have it, and
	// usual if no more than that many lack it. It is rare in 1/rareShare of them.
	commonShare = 8
	rareShare   = 16
	// A number stands out if it lies this many times the range of most others beyond them.
	outlierRanges = 4
	// A log is interrupted by up to maxInterlude lines or 1/interludeShare of it. More are another part of it.
	maxInterlude   = 64
	interludeShare = 4
	// In a log of many kinds of line, a word recurs if this many lines have it in one column.
	recurring = 8
)

// oddity says how a row differs from those around it.
type oddity struct {
	// score is higher the rarer the row's differences are, and zero without any.
	score int
	// apart says that the row lacks a word that most of the text's lines have,
	// and interrupts that lines with it soon resume.
	apart, interrupts bool
	// routine says that the row is one of many alike.
	routine bool
}

func (o oddity) isUnlike() bool { return o.score > 0 || o.interrupts }

// survey compares the shapes of lines. It knows no words, so it reads any language.
type survey struct {
	shapes []shape
	// found has an entry for each row.
	found []oddity
	// counts is indexed by symbol, and all zero between uses.
	counts []int
	// These are the lines compared, and those of them that are judged.
	among, judged []shape
}

// oddities compares each row with the whole text and with its neighbours.
func (p *page) oddities(rows []row) []oddity {
	shapes, symbolCount := p.shapesOf(rows)
	s := survey{shapes: shapes, found: make([]oddity, len(rows)), counts: make([]int, max(symbolCount, 2*maxWords))}
	if len(shapes) < rareShare {
		return s.found
	}
	s.among, s.judged = shapes, shapes
	s.findInterruptions()
	s.compare()
	s.findLoners()
	for start := 0; start < len(shapes); start += stride {
		end := min(start+stride, len(shapes))
		from := max(0, min(start-margin, len(shapes)-stride-2*margin))
		s.among, s.judged = shapes[from:min(from+stride+2*margin, len(shapes))], shapes[start:end]
		if s.compare() {
			s.compareNumbers()
		}
	}
	s.findRoutine(func(line *shape) symbol { return line.lead })
	s.findRoutine(func(line *shape) symbol { return line.trail })
	return s.found
}

// compare scores the lines that differ where nearly all agree, and reports whether they agree anywhere.
func (s *survey) compare() (alike bool) {
	alike = s.compareWords()
	for column := -2; column < s.columns(); column++ {
		alike = s.compareBy(func(line *shape) symbol { return line.at(column).pattern }) || alike
		s.compareBy(func(line *shape) symbol { return line.at(column).text })
	}
	if alike {
		s.compareBy(func(line *shape) symbol { return line.colours })
		s.compareBy(func(line *shape) symbol { return symbol(len(line.words)) })
		s.compareBy(func(line *shape) symbol { return symbol(1 + min(line.indent, 1)) })
	}
	return alike
}

// at returns the word in a column, which counts from the end if negative, or the zero word.
func (line *shape) at(column int) word {
	if column < 0 {
		column += len(line.words)
	}
	if column < 0 || column >= len(line.words) {
		return word{}
	}
	return line.words[column]
}

// columns is at least the number of words that nearly all lines have.
func (s *survey) columns() int {
	words := 0
	for i := range s.among {
		words += len(s.among[i].words)
	}
	return 1 + words*commonShare/(commonShare-1)/len(s.among)
}

func (s *survey) isUsual(count int) bool { return (len(s.among)-count)*commonShare <= len(s.among) }

// compareBy scores the rare values of a trait, if nearly all lines have a common one, and reports whether they do.
func (s *survey) compareBy(trait func(*shape) symbol) bool {
	defer s.count(trait)()
	common := 0
	for i := range s.among {
		if value := trait(&s.among[i]); value != 0 && s.counts[value]*commonShare >= len(s.among) {
			common++
		}
	}
	if !s.isUsual(common) {
		return false
	}
	for i := range s.judged {
		if count := s.counts[trait(&s.judged[i])]; count*rareShare <= len(s.among) {
			s.found[s.judged[i].row].score += len(s.among) / count
		}
	}
	return true
}

// findLoners serves a log with so many kinds of line that none is common. It
// scores the words that stand alone in a column where almost all others recur.
func (s *survey) findLoners() {
	for column := range s.columns() {
		trait := func(line *shape) symbol { return line.at(column).pattern }
		reset := s.count(trait)
		var loners []int
		exceptions := 0
		for i := range s.among {
			count := s.counts[trait(&s.among[i])]
			if count < recurring {
				exceptions++
			}
			if count == 1 {
				loners = append(loners, s.among[i].row)
			}
		}
		reset()
		if exceptions*rareShare > len(s.among) {
			continue
		}
		for _, row := range loners {
			s.found[row].score += len(s.among) / exceptions
		}
	}
}

// count fills counts with the values of a trait, and returns what clears them.
func (s *survey) count(trait func(*shape) symbol) (reset func()) {
	for i := range s.among {
		s.counts[trait(&s.among[i])]++
	}
	return func() {
		for i := range s.among {
			s.counts[trait(&s.among[i])] = 0
		}
	}
}

// sharedWord is a pattern and the number of lines that have it.
type sharedWord struct {
	pattern symbol
	lines   int
}

// sharedWords returns the patterns that more than half of the lines have.
func (s *survey) sharedWords() (shared []sharedWord) {
	for i := range s.among {
		words := s.among[i].words
		for j, w := range words {
			if !hasPattern(words[:j], w.pattern) {
				s.counts[w.pattern]++
			}
		}
	}
	for i := range s.among {
		for _, w := range s.among[i].words {
			if 2*s.counts[w.pattern] > len(s.among) {
				shared = append(shared, sharedWord{w.pattern, s.counts[w.pattern]})
			}
			s.counts[w.pattern] = 0
		}
	}
	return shared
}

func hasPattern(words []word, pattern symbol) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.pattern == pattern })
}

// compareWords scores the lines that lack a usual word, and reports whether there is such a word.
func (s *survey) compareWords() (alike bool) {
	for _, shared := range s.sharedWords() {
		if !s.isUsual(shared.lines) {
			continue
		}
		alike = true
		for _, line := range s.judged {
			if !hasPattern(line.words, shared.pattern) {
				s.found[line.row].score += len(s.among) / (len(s.among) - shared.lines)
			}
		}
	}
	return alike
}

// compareNumbers scores the numbers that lie far from the others in their column.
func (s *survey) compareNumbers() {
	var values []float32
	for column := -2; column < s.columns(); column++ {
		values = values[:0]
		for i := range s.among {
			if w := s.among[i].at(column); w.text != 0 && w.isNumber() {
				values = append(values, w.value)
			}
		}
		if !s.isUsual(len(values)) {
			continue
		}
		slices.Sort(values)
		low, high := values[len(values)/rareShare], values[len(values)-1-len(values)/rareShare]
		reach := outlierRanges * (high - low)
		for i := range s.judged {
			if w := s.judged[i].at(column); w.text != 0 && (w.value < low-reach || w.value > high+reach) {
				s.found[s.judged[i].row].score += len(s.among)
			}
		}
	}
}

// findInterruptions finds exceptions that are too many to be rare, such as dozens of failures.
func (s *survey) findInterruptions() {
	for _, shared := range s.sharedWords() {
		for start, end := 0, 0; start < len(s.shapes); start = end + 1 {
			for end = start; end < len(s.shapes) && !hasPattern(s.shapes[end].words, shared.pattern); {
				end++
			}
			isShort := end-start <= max(maxInterlude, len(s.shapes)/interludeShare)
			for _, line := range s.shapes[start:end] {
				found := &s.found[line.row]
				found.apart = true
				found.interrupts = found.interrupts || isShort
			}
		}
	}
}

// findRoutine finds the lines that share a trait with much of the text and with two lines close by.
func (s *survey) findRoutine(trait func(*shape) symbol) {
	const reach, alikeNearby = 4, 3
	s.among = s.shapes
	defer s.count(trait)()
	for i := range s.shapes {
		value, nearby := trait(&s.shapes[i]), 0
		for j := max(0, i-reach); j <= min(i+reach, len(s.shapes)-1); j++ {
			if trait(&s.shapes[j]) == value {
				nearby++
			}
		}
		found := &s.found[s.shapes[i].row]
		if nearby >= alikeNearby && s.counts[value]*rareShare >= len(s.shapes) && !found.isUnlike() {
			found.routine = true
		}
	}
}
