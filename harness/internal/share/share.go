// Package share lets the processes of a run build each large array once.
//
// A store is an anonymous file in memory that the runner passes to its workers.
// It has no name, so nothing is left behind however the run ends. Several
// processes may use it at once, each through one Store.
package share

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// The file is a row of entries, each starting on a page: the length of its
// header, the header, and then its arrays. The length is written last, so an
// entry whose writer died reads as the end of the file.
const (
	lengthBytes = 8
	arrayAlign  = 64
)

type header struct {
	Key    string
	Arrays []array
	Bytes  int // of all arrays, with their padding
}

type array struct {
	DType      tensor.DType
	Shape      []int
	Start, End int
}

type entry struct {
	header
	offset  int64 // of the arrays
	tensors []tensor.Tensor
}

// A Store maps keys to lists of tensors.
type Store struct {
	file    *os.File
	limit   int64
	end     int64
	entries map[string]*entry
}

// Create returns the file for a new, empty store.
func Create() (*os.File, error) {
	fd, err := unix.MemfdCreate("sparsetrace-inputs", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("create shared memory: %w", err)
	}
	return os.NewFile(uintptr(fd), "shared inputs"), nil
}

// Open reads the store in file, and lets it grow to limit bytes.
func Open(file *os.File, limit int) (*Store, error) {
	s := &Store{file: file, limit: int64(limit), entries: map[string]*entry{}}
	return s, s.update(func() error { return nil })
}

// update reads the entries that other processes have added, and calls then before
// they can add more.
func (s *Store) update(then func() error) error {
	// The file is in this host's memory, and the lock ends with its process.
	lock := func(kind int16) (err error) {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = unix.FcntlFlock(s.file.Fd(), unix.F_SETLKW, &unix.Flock_t{Type: kind})
		}
		return err
	}
	if err := lock(unix.F_WRLCK); err != nil {
		return fmt.Errorf("lock shared inputs: %w", err)
	}
	err := s.scan()
	if err == nil {
		err = then()
	}
	return cmp.Or(err, lock(unix.F_UNLCK))
}

func (s *Store) scan() error {
	for {
		var length [lengthBytes]byte
		_, err := s.file.ReadAt(length[:], s.end)
		if errors.Is(err, io.EOF) || err == nil && length == [lengthBytes]byte{} {
			// Whatever a dead writer left must not be taken for a later entry's length.
			return s.file.Truncate(s.end)
		}
		var h header
		size := int64(binary.LittleEndian.Uint64(length[:]))
		if err == nil {
			err = json.NewDecoder(io.NewSectionReader(s.file, s.end+lengthBytes, size)).Decode(&h)
		}
		if err != nil {
			return fmt.Errorf("read shared inputs: %w", err)
		}
		s.add(s.place(h, size))
	}
}

// place returns the entry that a header of the given size would start at the end of the file.
func (s *Store) place(h header, size int64) *entry {
	return &entry{header: h, offset: roundUp(s.end+lengthBytes+size, int64(os.Getpagesize()))}
}

func (e *entry) end() int64 { return roundUp(e.offset+int64(e.Bytes), int64(os.Getpagesize())) }

func (s *Store) add(e *entry) {
	s.entries[e.Key] = e
	s.end = e.end()
}

func roundUp[T int | int64](n, unit T) T { return (n + unit - 1) / unit * unit }

// Get returns the tensors under key, which are read-only. If there are none it
// returns those of build, and keeps a copy if there is room.
func (s *Store) Get(key string, build func() ([]tensor.Tensor, error)) ([]tensor.Tensor, error) {
	key = fmt.Sprintf("%+q", key) // JSON would not keep a file name that is not UTF-8
	if s.entries[key] == nil {
		if err := s.update(func() error { return nil }); err != nil {
			return nil, err
		}
	}
	if e, ok := s.entries[key]; ok {
		return s.load(e)
	}
	tensors, err := build()
	if err != nil {
		return nil, err
	}
	return tensors, s.update(func() error {
		if s.entries[key] != nil || s.put(key, tensors) == nil {
			return nil
		}
		// Under a limit on file size, say. Later callers build their own.
		s.limit = 0
		return s.file.Truncate(s.end)
	})
}

func (s *Store) put(key string, tensors []tensor.Tensor) error {
	h := header{Key: key}
	for _, t := range tensors {
		h.Arrays = append(h.Arrays, array{t.DType(), t.Shape(), h.Bytes, h.Bytes + len(t.Bytes())})
		h.Bytes += roundUp(len(t.Bytes()), arrayAlign)
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	e := s.place(h, int64(len(text)))
	if e.end() > s.limit {
		return nil
	}
	write := func(data []byte, offset int64) {
		if err == nil {
			_, err = s.file.WriteAt(data, offset)
		}
	}
	err = s.file.Truncate(e.end())
	for i, t := range tensors {
		write(t.Bytes(), e.offset+int64(h.Arrays[i].Start))
	}
	write(text, s.end+lengthBytes)
	write(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), s.end)
	if err == nil {
		s.add(e)
	}
	return err
}

// load maps e's arrays. They stay mapped for the life of the process, since
// callers keep them; the memory behind them is the file's.
func (s *Store) load(e *entry) ([]tensor.Tensor, error) {
	if e.tensors != nil {
		return e.tensors, nil
	}
	data, err := unix.Mmap(int(s.file.Fd()), e.offset, max(e.Bytes, 1), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map shared inputs: %w", err)
	}
	tensors := make([]tensor.Tensor, len(e.Arrays))
	for i, a := range e.Arrays {
		if a.DType == 0 {
			continue
		}
		if tensors[i], err = tensor.View(a.DType, data[a.Start:a.End], a.Shape...); err != nil {
			return nil, err
		}
	}
	e.tensors = tensors
	return tensors, nil
}

// Sparse is Get for a sparse array.
func (s *Store) Sparse(key string, build func() (tensor.Sparse, error)) (tensor.Sparse, error) {
	parts, err := s.Get(key, func() ([]tensor.Tensor, error) {
		a, err := build()
		fixed := []tensor.Tensor{tensor.Scalar(uint8(a.Format)), tensor.Of(a.Shape), a.Offsets, a.Values, a.Fill}
		return append(fixed, a.Coords...), err
	})
	if err != nil {
		return tensor.Sparse{}, err
	}
	return tensor.Sparse{
		Format:  tensor.Format(parts[0].Bytes()[0]),
		Shape:   append([]int(nil), tensor.Data[int](parts[1])...),
		Offsets: parts[2],
		Values:  parts[3],
		Fill:    parts[4],
		Coords:  append([]tensor.Tensor(nil), parts[5:]...),
	}, nil
}
