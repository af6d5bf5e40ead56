package otf2

import "fmt"

// Copy writes the archive of r anew at anchor, record by record, with the same
// references, mapping tables and clock offsets. It refuses an archive with
// records newer than OTF2 3.0, which would be lost.
func Copy(anchor string, r *Reader) error {
	w, err := Create(anchor)
	if err != nil {
		return err
	}
	defer w.Discard()
	w.Info, w.Definitions = r.Info, r.Clone()
	if w.Markers, err = r.Markers(); err != nil {
		return err
	}
	skipped := r.SkippedDefinitions + w.Markers.Skipped
	for location := range r.Locations.All() {
		local, err := r.LocalDefinitions(location)
		if err != nil {
			return err
		}
		if err := w.SetLocalDefinitions(location, local); err != nil {
			return err
		}
		if err := copyEvents(w, r, location); err != nil {
			return err
		}
		skipped += local.Skipped + r.SkippedEvents(location)
	}
	if skipped > 0 {
		return fmt.Errorf("otf2: copy %s: %d of its records are newer than OTF2 3.0, and would be lost", r.anchor, skipped)
	}
	return w.Close()
}

func copyEvents(w *Writer, r *Reader, location LocationRef) error {
	out, err := w.Events(location)
	if err != nil {
		return err
	}
	for e, err := range r.RawEvents(location) {
		if err == nil {
			err = out.Write(e)
		}
		if err != nil {
			return err
		}
	}
	return out.Close()
}
