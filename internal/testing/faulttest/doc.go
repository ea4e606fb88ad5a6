// Package faulttest holds tests that kill, starve and damage the real program. They
// have the build tag "faults", and scripts/test-faults runs them.
package faulttest
