package valkeystore

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ibid/ibid/store"
)

func corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: %s", store.ErrCorrupt, fmt.Sprintf(format, args...))
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// checksum covers where a value belongs, so one that is moved fails too.
func checksum(place string, value []byte) uint32 {
	return crc32.Update(crc32.Checksum([]byte(place), castagnoli()), castagnoli(), value)
}

func seal(place string, value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, checksum(place, value))
}

func unseal(place, sealed string) ([]byte, bool) {
	data, end := []byte(sealed), len(sealed)-crc32.Size
	if end < 0 || binary.BigEndian.Uint32(data[end:]) != checksum(place, data[:end]) {
		return nil, false
	}
	return data[:end:end], true
}

// A chunk's first byte says how the rest is encoded. Its address is its checksum.
const (
	encodingRaw  = 'r'
	encodingZstd = 'z'
)

// Neither can fail with these options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true),
			zstd.WithWindowSize(128<<10), zstd.WithEncoderCRC(false))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxMemory(1<<30))
		return d
	})
)

func encodeChunk(data []byte) []byte {
	if packed := encoder().EncodeAll(data, []byte{encodingZstd}); len(packed) < len(data) {
		return packed
	}
	return append([]byte{encodingRaw}, data...)
}

func decodeChunk(address store.Address, value string) (data []byte, err error) {
	if value != "" {
		data = []byte(value[1:])
		if value[0] == encodingZstd {
			data, err = decoder().DecodeAll(data, nil)
		}
	}
	if err != nil || store.NewChunk(data).Address != address {
		return nil, corrupt("chunk %016x does not match its address", address)
	}
	return data, nil
}

// A record is its stamp, whether it is a restart, its bytes and a checksum.
const (
	continues = '-'
	restarts  = 'R'
)

func recordField(log string, generation uint64) string {
	return log + strconv.FormatUint(generation, 10)
}

func encodeRecord(field, stamp string, restart bool, data []byte) []byte {
	kind := byte(continues)
	if restart {
		kind = restarts
	}
	return seal(field, append(append([]byte(stamp), kind), data...))
}

// extent is where a log's records are, as generations: "FIRST RESTART LAST STAMP".
type extent struct {
	first, restart uint64
	store.Version
}

func parseExtent(text string) (e extent, err error) {
	_, err = fmt.Sscanf(text, "%d %d %d %x", &e.first, &e.restart, &e.Generation, &e.Stamp)
	if err != nil || e.first < 1 || e.first > e.restart || e.restart > e.Generation {
		return e, corrupt("a log's extent is unreadable")
	}
	return e, nil
}

// decodeRecords returns the last records of a log, and checks its extent by them.
func (e extent) decodeRecords(
	log string, from uint64, value func(generation uint64) string,
) (records [][]byte, err error) {
	for generation := from; generation <= e.Generation; generation++ {
		data, ok := unseal(recordField(log, generation), value(generation))
		if !ok || len(data) <= stampLength {
			return nil, corrupt("record %d fails its checksum", generation)
		}
		restart := data[stampLength] == restarts || generation == 1
		if generation >= e.restart && restart != (generation == e.restart) ||
			generation == e.Generation && string(data[:stampLength]) != stampText(e.Stamp) {
			return nil, corrupt("record %d is not of this log", generation)
		}
		records = append(records, data[stampLength+1:])
	}
	return records, nil
}

// A reference is "USED STAMP" and then its sealed fields. Scripts change the time.
// The stamp is its commit's, which its pointer has too.
func encodeReference(r store.Reference, key store.Key, stamp string) []byte {
	fields := protowire.AppendString(protowire.AppendString(nil, key.Session.ID), key.Context)
	fields = protowire.AppendBytes(fields, r.Data)
	for _, address := range r.Chunks {
		fields = protowire.AppendFixed64(fields, uint64(address))
	}
	return append(fmt.Appendf(nil, "%d %s", r.Used.Unix(), stamp), seal(r.ID, fields)...)
}

func stampOfReference(value string) string {
	_, rest, _ := strings.Cut(value, " ")
	return rest[:min(len(rest), stampLength)]
}

func decodeReference(tenant, id, value string) (store.Reference, error) {
	usedText, rest, _ := strings.Cut(value, " ")
	used, err := strconv.ParseInt(usedText, 10, 64)
	data, ok := unseal(id, rest[min(len(rest), stampLength):])
	var fields [3][]byte
	for i := 0; ok && i < len(fields); i++ {
		var n int
		fields[i], n = protowire.ConsumeBytes(data)
		if n < 0 {
			ok = false
		}
		data = data[max(n, 0):]
	}
	if err != nil || !ok {
		return store.Reference{}, corrupt("reference %.40q fails its checksum", id)
	}
	r := store.Reference{
		ID: id, Key: store.Key{Session: store.Session{Tenant: tenant, ID: string(fields[0])}, Context: string(fields[1])},
		Data: fields[2], Used: time.Unix(used, 0).UTC(),
	}
	for ; len(data) >= 8; data = data[8:] {
		r.Chunks = append(r.Chunks, store.Address(binary.LittleEndian.Uint64(data)))
	}
	return r, nil
}
