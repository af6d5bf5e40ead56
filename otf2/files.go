package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sparsetrace/sparsetrace/otf2/internal/frames"
)

// archiveFiles is the path of an archive's anchor file without its extension,
// which is also the folder of its locations.
type archiveFiles string

const anchorExt = ".otf2"

func filesOf(anchor string) (archiveFiles, error) {
	stem, ok := strings.CutSuffix(anchor, anchorExt)
	if !ok || filepath.Base(anchor) == anchorExt {
		return "", fmt.Errorf("the name of an anchor file is NAME%s", anchorExt)
	}
	stem, err := filepath.Abs(stem)
	return archiveFiles(stem), err
}

func (a archiveFiles) anchor() string      { return string(a) + anchorExt }
func (a archiveFiles) definitions() string { return string(a) + ".def" }
func (a archiveFiles) markers() string     { return string(a) + ".marker" }

func (a archiveFiles) events(l LocationRef) string           { return a.local(l, ".evt") }
func (a archiveFiles) localDefinitions(l LocationRef) string { return a.local(l, ".def") }

func (a archiveFiles) local(l LocationRef, ext string) string {
	return string(a) + "/" + strconv.FormatUint(uint64(l), 10) + ext
}

// parts lists what makes up an archive, in the order in which it is published.
func (a archiveFiles) parts() []string {
	return []string{string(a), a.definitions(), a.markers(), a.anchor()}
}

// checkAbsent fails if any part of an archive exists. libotf2 would overwrite its anchor.
func (a archiveFiles) checkAbsent() error {
	for _, path := range slices.Backward(a.parts()) {
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s: %w", path, fs.ErrExist)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// publish moves an archive to target. Of several writers, only one can move
// its folder there; the anchor comes last, so that no reader sees a part.
func (a archiveFiles) publish(target archiveFiles) error {
	if err := target.checkAbsent(); err != nil {
		return err
	}
	from, to := a.parts(), target.parts()
	for i := range from {
		if err := os.Rename(from[i], to[i]); err != nil && (from[i] != a.markers() || !errors.Is(err, fs.ErrNotExist)) {
			for _, moved := range to[:i] {
				_ = os.RemoveAll(moved)
			}
			return err
		}
	}
	return nil
}

// checkEnd fails unless a file of events or definitions ends in OTF2's end mark.
func checkEnd(path string) error {
	_, err := frames.Open(path, frames.Events, safeChunk)
	return err
}

// linkOrCopy gives the file at from a second name, or copies it where links are not possible.
func linkOrCopy(from, to string) error {
	// A link to a relative symbolic link would dangle.
	if info, err := os.Lstat(from); err == nil && info.Mode().IsRegular() && os.Link(from, to) == nil {
		return nil
	}
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return cmp.Or(err, dst.Close())
}
