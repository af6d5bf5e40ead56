// Package matrixfile reads and writes sparse matrices and dense arrays.
//
// [Load] reads Matrix Market (.mtx), SuiteSparse archives (.tar.gz), SciPy and
// pydata/sparse (.npz), NumPy (.npy), FROSTT (.tns) and DLMC (.smtx) files.
// All but .npz may be gzipped. Text is parsed on all processors.
//
// [Save] and [SaveDense] write .npz, .mtx and .npy files, whole or not at all.
package matrixfile

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/sparsetrace/sparsetrace/kernels/tensor"
)

// An Error is a fault in a file, or a failure to read it.
type Error struct {
	Path   string
	Member string // the file inside an archive, if any
	Line   int    // counted from 1; 0 if the fault has no line
	Err    error
}

func (e *Error) Error() string {
	where := e.Path
	if e.Member != "" {
		where += fmt.Sprintf("(%q)", e.Member)
	}
	if e.Line > 0 {
		where += fmt.Sprint(":", e.Line)
	}
	return fmt.Sprintf("load %s: %v", where, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// locate returns err as an Error to which more of its place can be added.
func locate(err error) *Error {
	if located, ok := errors.AsType[*Error](err); ok {
		return located
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("the file is cut short")
	}
	return &Error{Err: err}
}

func atLine(line int, err error) error {
	located := locate(err)
	located.Line = line
	return located
}

func inMember(name string, err error) error {
	located := locate(err)
	located.Member = name
	return located
}

// An input is the content of a file, decompressed.
type input struct {
	io.Reader
	name    string // without folder and extension
	maxSize int    // no more bytes than this can follow
}

// maxInflation is the most that deflate can shrink data by.
const maxInflation = 1032

var streamReaders = map[string]func(input) (tensor.Sparse, error){
	".mtx":  readMatrixMarket,
	".tns":  readFROSTT,
	".smtx": readDLMC,
	".npy":  readNPYAsSparse,
	".tar":  readSuiteSparse,
	".tgz":  readSuiteSparse,
}

// splitName returns a file's bare name, and its extension before any .gz in
// lower case.
func splitName(file string) (name, extension string) {
	name = filepath.Base(file)
	if last := filepath.Ext(name); strings.EqualFold(last, ".gz") {
		name = strings.TrimSuffix(name, last)
	}
	extension = filepath.Ext(name)
	return strings.TrimSuffix(name, extension), strings.ToLower(extension)
}

// Load reads the sparse array in a file, which is Matrix Market unless its
// extension names another format. Errors are of type [*Error].
//
// The result passes [tensor.Sparse.Check]. It keeps the file's value type, its
// duplicates and, where that is CSR or CSC, its layout; all else becomes COO.
// Symmetry is expanded, entries without a value are float64 ones, and a dense
// file gives its cells that are not zero.
func Load(file string) (tensor.Sparse, error) {
	_, extension := splitName(file)
	if extension == ".npz" {
		return withFile(file, func(f *os.File, info fs.FileInfo) (tensor.Sparse, error) { return readNPZ(f, info.Size()) })
	}
	if read, ok := streamReaders[extension]; ok {
		return withInput(file, read)
	}
	return withInput(file, readMatrixMarket)
}

// LoadDense reads a NumPy .npy file. Float16 is widened to float32.
// Errors are of type [*Error].
func LoadDense(file string) (tensor.Tensor, error) { return withInput(file, readNPY) }

func withFile[T any](file string, read func(*os.File, fs.FileInfo) (T, error)) (T, error) {
	fail := func(err error) (none T, _ error) {
		located := locate(err)
		located.Path = file
		return none, located
	}
	f, err := os.Open(file)
	if err != nil {
		return fail(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return fail(err)
	}
	result, err := read(f, info)
	if err != nil {
		return fail(err)
	}
	return result, nil
}

func withInput[T any](file string, read func(input) (T, error)) (T, error) {
	return withFile(file, func(f *os.File, info fs.FileInfo) (none T, err error) {
		buffered := bufio.NewReaderSize(f, 64<<10)
		in := input{Reader: buffered, maxSize: int(info.Size())}
		in.name, _ = splitName(file)
		// Browsers unpack downloads and keep the name, so the name cannot tell.
		if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
			if in.Reader, err = gzip.NewReader(buffered); err != nil {
				return none, err
			}
			in.maxSize *= maxInflation
		}
		if !info.Mode().IsRegular() {
			in.maxSize = math.MaxInt
		}
		return read(in)
	})
}

// readSuiteSparse reads NAME/NAME.mtx from a tar archive, whose other members
// are right-hand sides, coordinates and the like.
func readSuiteSparse(in input) (tensor.Sparse, error) {
	archive := tar.NewReader(in)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return tensor.Sparse{}, fmt.Errorf("the archive has no member %[1]s/%[1]s.mtx; "+
				"download the Matrix Market form, or unpack it and name the file", in.name)
		}
		if err != nil {
			return tensor.Sparse{}, err
		}
		name, isMatrix := strings.CutSuffix(path.Base(member.Name), ".mtx")
		if !isMatrix || name != path.Base(path.Dir(member.Name)) && name != in.name {
			continue
		}
		m, err := readMatrixMarket(input{archive, name, min(int(member.Size), in.maxSize)})
		if err != nil {
			return tensor.Sparse{}, inMember(member.Name, err)
		}
		_, err = io.Copy(io.Discard, in) // gzip's checksum comes last
		return m, err
	}
}

// Name returns a file's name without its folder and matrix extensions.
func Name(file string) string {
	if name, extension := splitName(file); name != "" && isMatrixExtension(extension) {
		return name
	}
	return filepath.Base(file)
}

func isMatrixExtension(extension string) bool {
	return extension == ".npz" || streamReaders[extension] != nil
}

// List returns the matrix files in a folder and the folders below it, by their
// extensions and in lexical order. It follows links to files, and passes over
// hidden names and the NAME_*.mtx that SuiteSparse puts beside NAME/NAME.mtx.
// A folder without any is an error.
func List(folder string) ([]string, error) {
	var files []string
	root := filepath.Clean(folder) + string(filepath.Separator) // the separator follows a link
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch _, extension := splitName(file); {
		case err != nil || file == root:
			return err
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return filepath.SkipDir
		case !strings.HasPrefix(entry.Name(), ".") && !entry.IsDir() && isMatrixExtension(extension) && !isCompanion(file):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no .mtx, .tar.gz, .npz, .npy, .tns or .smtx file", folder)
	}
	return files, err
}

func isCompanion(file string) bool {
	folder, _ := filepath.Abs(filepath.Dir(file))
	name := filepath.Base(folder)
	if !strings.HasPrefix(filepath.Base(file), name+"_") || filepath.Ext(file) != ".mtx" {
		return false
	}
	_, err := os.Stat(filepath.Join(folder, name+".mtx"))
	return err == nil
}
