package matrixfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine is the longest line, or the longest number in a format without lines.
const maxLine = 16 << 20

var errLongLine = fmt.Errorf("the line is longer than %d MiB", maxLine>>20)

// chunkSize keeps a chunk and what is parsed from it in a core's own cache.
// Tests shrink it.
var chunkSize = 256 << 10

// padding follows every chunk. It ends the last line, and lets a parser load
// whole words and look ahead without minding the end.
const padding = "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n"

// A textReader reads a header line by line, and then the body in chunks.
type textReader struct {
	*bufio.Reader
	line int // lines consumed
}

func newTextReader(in io.Reader) *textReader {
	return &textReader{Reader: bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))}
}

// nextLine returns the next line that is not blank, trimmed, or io.EOF.
func (r *textReader) nextLine() ([]byte, error) {
	var line []byte
	for {
		part, more, err := r.ReadLine()
		if err != nil {
			return nil, err
		}
		if line = append(line, part...); len(line) > maxLine {
			return nil, atLine(r.line+1, errLongLine)
		}
		if more {
			continue
		}
		r.line++
		if line = bytes.TrimSpace(line); len(line) > 0 {
			return line, nil
		}
	}
}

// nextRecord is like nextLine but passes over comments too.
func (r *textReader) nextRecord() ([]byte, error) {
	for {
		if line, err := r.nextLine(); err != nil || !isComment(line[0]) {
			return line, err
		}
	}
}

func isComment(first byte) bool { return first == '%' || first == '#' }

// A batch is a chunk of text and what was parsed from it.
type batch struct {
	text    []byte // ends with padding
	lines   int    // line ends passed
	records int
	coords  [][]int64 // by axis
	values  []uint64  // the bits of integers and floats, two for a complex value
	largest []int64   // coordinate on each axis, where the format needs it
}

func (b *batch) reset(axes int) {
	b.lines, b.records, b.values = 0, 0, b.values[:0]
	b.coords = slices.Grow(b.coords[:0], axes)[:axes]
	for axis := range b.coords {
		b.coords[axis] = b.coords[axis][:0]
	}
}

// A body is the bulk of a text file.
type body struct {
	// separators are the bytes after which it may be cut into chunks.
	separators string

	// parse fills a batch from its text, on any goroutine. It stops with
	// b.lines counted up to a fault, or up to the record after the first limit.
	parse func(b *batch, limit int) error

	// claim sees the batches one at a time, in the file's order. It may leave
	// work that needs no order to a function that it returns.
	claim func(b *batch) (finish func(), err error)
}

// A recordError is a fault that claim found in a batch's record with this index.
type recordError struct {
	index int
	error
}

// readBody parses the rest of the text. Only a few chunks for each processor
// are held at a time, so a file costs no memory in proportion to its text.
func (r *textReader) readBody(format body) error {
	var (
		idle    = make(chan *batch, 2*runtime.GOMAXPROCS(0)+1)
		turn    = make(chan struct{})
		failure error // guarded, like r.line, by having the turn
		failed  atomic.Bool
		running sync.WaitGroup
	)
	for range cap(idle) {
		idle <- new(batch)
	}
	close(turn)
	var carry []byte
	var readErr error
	for readErr == nil && !failed.Load() {
		b := <-idle
		carry, readErr = r.readChunk(b, carry, format.separators)
		myTurn, nextTurn := turn, make(chan struct{})
		turn = nextTurn
		running.Go(func() {
			var finish func()
			parseErr := format.parse(b, math.MaxInt)
			<-myTurn
			if failure == nil {
				finish, failure = r.takeTurn(format, b, parseErr)
				failed.Store(failure != nil)
			}
			close(nextTurn)
			if finish != nil {
				finish()
			}
			idle <- b
		})
	}
	running.Wait()
	if failure == nil && !errors.Is(readErr, io.EOF) {
		return atLine(r.line+1, readErr)
	}
	return failure
}

func (r *textReader) takeTurn(format body, b *batch, err error) (finish func(), _ error) {
	if err == nil {
		finish, err = format.claim(b)
	}
	if fault, ok := errors.AsType[recordError](err); ok {
		_ = format.parse(b, fault.index) // it parsed before; this finds the line
		err = fault.error
	}
	if err != nil {
		return nil, atLine(r.line+b.lines+1, err)
	}
	r.line += b.lines
	return finish, nil
}

// readChunk gives b the text that was carried over and more, up to a separator,
// and returns what follows that.
func (r *textReader) readChunk(b *batch, carry []byte, separators string) (_ []byte, err error) {
	text, cut := append(b.text[:0], carry...), 0
	for cut == 0 && err == nil {
		start := len(text)
		text = slices.Grow(text, chunkSize+len(padding))
		for len(text) < start+chunkSize && err == nil {
			var n int
			n, err = r.Read(text[len(text) : start+chunkSize])
			text = text[:len(text)+n]
		}
		switch last := bytes.LastIndexAny(text[start:], separators); {
		case errors.Is(err, io.EOF):
			cut = len(text)
		case last >= 0:
			cut = start + last + 1
		case len(text) > maxLine:
			err = errLongLine
		}
	}
	carry = append(carry[:0], text[cut:]...)
	b.text = append(text[:cut], padding...)
	return carry, err
}
