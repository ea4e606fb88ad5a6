package report

// WithRetiring ends the name of a method that also retires old results.
const WithRetiring = " + retire"

// Method is one way to treat the same sessions.
type Method struct {
	Name string `json:"name"`
	Totals
	// MedianSaved is the share of its cost that the median session saves.
	MedianSaved float64 `json:"median_session_share_saved"`
	// WorstSaved is the least share that a session saves.
	WorstSaved float64           `json:"worst_session_share_saved"`
	ByFormat   map[string]Totals `json:"by_format"`

	sessions sample
}

// NewMethod returns one with no sessions.
func NewMethod(name string) Method { return Method{Name: name, ByFormat: map[string]Totals{}} }

// AddSession counts a session of a format.
func (m *Method) AddSession(format string, totals Totals) {
	m.add(totals)
	addTo(m.ByFormat, format, totals)
	m.sessions = append(m.sessions, totals.Figures)
}

// Merge adds the sessions of another.
func (m *Method) Merge(other Method) {
	m.add(other.Totals)
	addAll(m.ByFormat, other.ByFormat)
	m.sessions = append(m.sessions, other.sessions...)
}

func (m *Method) finish() {
	if median := m.sessions.median(); median != nil {
		m.MedianSaved, m.WorstSaved = median.Saved, median.Worst
	}
}
