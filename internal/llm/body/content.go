package body

import "slices"

// textTypes are the types that the formats give to a part with text. Logs may leave the type out.
var textTypes = []string{"text", "input_text", "output_text", ""}

// Texts returns the strings of content that is one string, one part or a list of parts.
func (v Value) Texts() []Value {
	if v.IsString() {
		return []Value{v}
	}
	var texts []Value
	for part := range v.Objects() {
		if text := part.partText(); text.Exists() {
			texts = append(texts, text)
		}
	}
	return texts
}

// partText is absent for a part that is not text.
func (v Value) partText() Value {
	partType, text := v.Get("type"), v.Get("text")
	if !text.IsString() || !slices.Contains(textTypes, partType.Text()) {
		return Value{}
	}
	text.ambiguous = text.ambiguous || partType.ambiguous
	return text
}

// partNames returns the text of each part, or its type in brackets if it has none.
func (v Value) partNames() []string {
	var names []string
	for part := range v.Objects() {
		if text := part.partText(); text.Exists() {
			names = append(names, text.Text())
		} else {
			names = append(names, "["+part.Get("type").Text()+"]")
		}
	}
	return names
}
