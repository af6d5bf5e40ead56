// Package sharedfs lets processes on several hosts work in one folder.
//
// It takes no file locks, which cluster file systems often lack or fake. It needs
// only that link and rename are atomic, as they are on NFS.
package sharedfs

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// version is that of every file that Publish writes.
const version = 1

// temporaryPrefix starts the name of a file that is not yet published.
const temporaryPrefix = ".unpublished-"

// ErrLater is matched by the error for a file of a version that this release cannot read.
var ErrLater = errors.New("it needs a later release of profile")

type envelope[T any] struct {
	Version int `json:"version"`
	Content T   `json:"content"`
}

// IsTemporary reports whether name is that of a file which Publish has not finished.
func IsTemporary(name string) bool { return strings.HasPrefix(name, temporaryPrefix) }

// Publish makes a file of content appear whole at path. If several processes try,
// one succeeds, and the errors of the others match [fs.ErrExist].
func Publish(path string, content any) error {
	data, err := json.Marshal(envelope[any]{version, content})
	if err != nil {
		return err
	}
	data = append(data, '\n')
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text())
	defer os.Remove(temporary)
	if err := writeNew(temporary, data); err != nil {
		return fmt.Errorf("write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	// NFS reports a failure if it had to repeat a request that succeeded.
	if err = os.Link(temporary, path); err == nil || sameFile(temporary, path) {
		return nil
	} else if errors.Is(err, fs.ErrExist) {
		return err
	}
	return writeNew(path, data) // a disk without hard links serves one host
}

func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// Read returns the content of a file that Publish wrote.
func Read[T any](path string) (content T, _ error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return content, err
	}
	// A field of the wrong type does not keep the version from being read.
	var file envelope[T]
	if err = json.Unmarshal(data, &file); file.Version > version {
		err = fmt.Errorf("version %d: %w", file.Version, ErrLater)
	} else if err == nil && file.Version < 1 {
		err = errors.New("it has no version")
	}
	if err != nil {
		return content, fmt.Errorf("read %s: %w", path, err)
	}
	return file.Content, nil
}
