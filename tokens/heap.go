package tokens

// join is a candidate merge: rank and start packed so that integer order is merge order.
type join uint64

const startBits = 64 - rankBits

func newJoin(rank uint32, start int) join { return join(rank)<<startBits | join(start) }

func (j join) rank() uint32 { return uint32(j >> startBits) }
func (j join) start() int   { return int(j & (1<<startBits - 1)) }

// joinHeap is a binary min-heap. container/heap would allocate on every push.
type joinHeap []join

func (h *joinHeap) push(j join) {
	*h = append(*h, j)
	h.raise(len(*h)-1, j)
}

func (h *joinHeap) pop() join {
	a := *h
	last := len(a) - 1
	top := a[0]
	// The last entry nearly always belongs at the bottom, so sinking the gap
	// all the way and raising it from there halves the comparisons.
	i := 0
	for child := 1; child+1 < last; child = 2*i + 1 {
		right := 0
		if a[child+1] < a[child] {
			right = 1 // in this form it compiles without a branch
		}
		a[i] = a[child+right]
		i = child + right
	}
	if child := 2*i + 1; child < last {
		a[i] = a[child]
		i = child
	}
	h.raise(i, a[last])
	*h = a[:last]
	return top
}

// raise puts j into the gap at i, or as far above it as order demands.
func (h *joinHeap) raise(i int, j join) {
	a := *h
	for i > 0 && j < a[(i-1)/2] {
		a[i] = a[(i-1)/2]
		i = (i - 1) / 2
	}
	a[i] = j
}
