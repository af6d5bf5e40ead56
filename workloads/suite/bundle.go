package suite

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"github.com/sparsetrace/sparsetrace/harness/params"
	"github.com/sparsetrace/sparsetrace/kernels/cuda/nvrtc"
)

const maxImage = 256 << 20 // bytes of a cubin or of PTX

// A bundle is what a worker is told of a suite. Arrays may be large, so it has only their hashes.
type bundle struct {
	Path, Text string
	Sources    map[string]source    // by [settings.sourceKey]
	Arrays     map[string]arrayFile // by their names in the suite
}

type source struct {
	Language params.Language
	Files    []params.File
	Error    string
}

type arrayFile struct{ Path, Hash string }

func (b *bundle) encode() []byte {
	data, _ := json.Marshal(b) // which has nothing but text and bytes
	return data
}

func (s *settings) includeDirs() (dirs []string) {
	for _, dir := range s.include {
		dirs = append(dirs, dir.string)
	}
	return dirs
}

func (s *settings) sourceKey() string { return fmt.Sprintf("%q %q", s.source.string, s.includeDirs()) }

// gather fills the bundle. What is missing fails the cases that need it.
func (s *Suite) gather() {
	s.Sources, s.Arrays = map[string]source{}, map[string]arrayFile{}
	hashed := map[string]bool{}
	hash := func(pattern string) {
		if !hashed[pattern] {
			hashed[pattern] = true
			s.hashArrays(filepath.Dir(s.Path), pattern)
			s.hashArrays(s.dataDir, pattern)
		}
	}
	for _, op := range s.operations {
		if op.err != nil {
			continue
		}
		if _, done := s.Sources[op.sourceKey()]; !done {
			read, err := readSource(filepath.Dir(s.Path), op.source.string, op.includeDirs())
			if err != nil {
				read = source{Error: err.Error()}
			}
			s.Sources[op.sourceKey()] = read
		}
		for _, array := range op.arrays {
			if array.kind == kindFile {
				hash(array.source.string)
			}
		}
		for _, check := range op.checks {
			if isArrayFile(check.string) {
				hash(check.string)
			}
		}
	}
}

func languageOf(file string) params.Language {
	return cmp.Or(map[string]params.Language{".cubin": params.Cubin, ".ptx": params.PTX}[strings.ToLower(filepath.Ext(file))], params.CUDA)
}

func readSource(dir, name string, include []string) (source, error) {
	switch languageOf(name) {
	case params.Cubin:
		image, err := readFile(within(dir, name), maxImage)
		return source{Language: params.Cubin, Files: []params.File{{Name: name, Image: image}}}, err
	case params.PTX:
		text, err := readFile(within(dir, name), maxImage)
		text = bytes.TrimPrefix(text, []byte("\uFEFF")) // which the driver's assembler refuses
		return source{Language: params.PTX, Files: []params.File{{Name: name, Text: string(bytes.ToValidUTF8(text, nil))}}}, err
	}
	files, err := nvrtc.Gather(dir, name, include)
	read := source{Language: params.CUDA}
	for _, f := range files {
		read.Files = append(read.Files, params.File{Name: f.Name, Text: f.Text})
	}
	return read, err
}

// hashArrays adds the files in dir whose names the pattern's placeholders could give.
func (s *Suite) hashArrays(dir, pattern string) {
	pattern = filepath.Clean(pattern)
	names := []string{pattern}
	if first := placeholder.FindStringIndex(pattern); first != nil {
		folder, _ := filepath.Split(pattern[:first[0]])
		glob := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(pattern[len(folder):])
		names, _ = fs.Glob(os.DirFS(within(dir, folder)), placeholder.ReplaceAllString(glob, "*"))
		for i := range names {
			names[i] = folder + names[i]
		}
	}
	for _, name := range names {
		if _, done := s.Arrays[name]; done {
			continue
		}
		if hash, err := hashFile(within(dir, name)); err == nil {
			s.Arrays[name] = arrayFile{within(dir, name), hash}
		}
	}
}

func hashFile(path string) (string, error) {
	file, err := openPlain(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum128().Bytes()), err
}

// openPlain refuses a pipe or a device, which might never end.
func openPlain(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	return os.Open(path)
}

func readFile(path string, limit int64) ([]byte, error) {
	file, err := openPlain(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		err = fmt.Errorf("%s is over %s", path, humanize.IBytes(uint64(limit)))
	}
	return data, err
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
