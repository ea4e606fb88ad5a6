//go:build unix

package hosttest

import (
	"syscall"
	"time"
)

// wantLoss checks that text which lose takes away comes whole again, and is then a source again.
func (s *Scene) wantLoss(lose func()) {
	f := s.File("a.txt", fileLines)
	s.Turn()
	s.Turn(Do(s.Cat(f, 0)), Do(s.Cat(s.File("b.txt", 3), 0)))
	lose()
	after, again := s.Cat(f, 1), s.Cat(f, 2)
	s.Turn(Do(after), Do(again))
	s.WantGone(after, f)
	s.WantWhole(after, f)
	s.WantFolded(again, f)
}

func compaction(s *Scene) { s.wantLoss(func() { s.Compact(s.T) }) }

func rewind(s *Scene) { s.wantLoss(func() { s.Rewind(s.T) }) }

func compactionWhileDown(s *Scene) {
	s.wantLoss(func() {
		mend := s.Break(s.T)
		s.Compact(s.T)
		mend()
	})
}

func resume(s *Scene) {
	f := s.File("a.txt", fileLines)
	s.Turn(Do(s.Cat(f, 0)))
	s.Ibid(s.T, "stop")
	s.Resume(s.T)
	again := s.Cat(f, 1)
	s.Turn(Do(again))
	s.WantFolded(again, f)
}

func pause(s *Scene) {
	f := s.File("a.txt", fileLines)
	paused, resumed := s.Cat(f, 1), s.Cat(f, 2)
	s.Turn(Do(s.Cat(f, 0)),
		After(func() { s.Ibid(s.T, "pause") }, Do(paused)),
		After(func() { s.Ibid(s.T, "resume") }, Do(resumed)))
	s.WantWhole(paused, f)
	s.WantFolded(resumed, f)
}

func (s *Scene) signalService(pid uint32, signal syscall.Signal) {
	if pid == 0 {
		s.T.Error("the service is not running")
	} else if err := syscall.Kill(int(pid), signal); err != nil {
		s.T.Error(err)
	}
}

func serviceKilled(s *Scene) {
	f := s.File("a.txt", fileLines)
	kill := func() { s.signalService(s.Status(s.T).PID, syscall.SIGKILL) }
	after := s.Cat(f, 3)
	s.Turn(Do(s.Cat(f, 0)), Do(s.Cat(f, 1)), After(kill, Do(s.Cat(f, 2))), Do(after))
	s.WantFolded(after, f)
}

// wantOutage checks that a result passes unchanged and is counted as missed
// between begin and the end that it returns, and that folding then goes on.
func (s *Scene) wantOutage(begin func() (end func())) {
	missed := func() (calls int64) {
		for _, count := range s.Status(s.T).Missed {
			calls += count.Calls
		}
		return calls
	}
	f := s.File("a.txt", fileLines)
	before, during, after := missed(), s.Cat(f, 1), s.Cat(f, 2)
	var end func()
	s.Turn(Do(s.Cat(f, 0)), After(func() { end = begin() }, Do(during)), After(func() { end() }, Do(after)))
	s.WantWhole(during, f)
	s.WantFolded(after, f)
	if missed() == before {
		s.T.Error("ibid status counts no missed call")
	}
}

func serviceMissing(s *Scene) { s.wantOutage(func() func() { return s.Break(s.T) }) }

func serviceHung(s *Scene) {
	s.wantOutage(func() func() {
		pid := s.Status(s.T).PID
		s.signalService(pid, syscall.SIGSTOP)
		s.T.Cleanup(func() { s.signalService(pid, syscall.SIGCONT) })
		return func() {
			s.signalService(pid, syscall.SIGCONT)
			// After a timeout, a plugin leaves the service alone for one deadline.
			time.Sleep(Deadline)
		}
	})
}
