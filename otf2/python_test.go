package otf2_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparsetrace/sparsetrace/otf2"
	"github.com/sparsetrace/sparsetrace/otf2/otf2test"
)

// dump prints the arguments of each callback of python3-otf2's lower layer.
// Its upper layer, in 3.0, cannot read an inter-communicator.
const dump = `
import re, sys
import _otf2 as o

members = [None] + "uint8 uint16 uint32 uint64 int8 int16 int32 int64 float32 float64 uint32 uint32 uint64".split() + ["uint32"] * 12
def flat(values):
    kind = None
    for v in values:
        if isinstance(v, (list, tuple)):
            yield from flat(v)
        elif isinstance(v, o.AttributeValue):
            yield getattr(v, members[kind])
        elif isinstance(v, o.MetricValue):
            yield {4: v.unsigned_int, 8: v.signed_int, 10: v.floating_point}[kind]
        else:
            kind = getattr(v, "value", v)
            yield kind

def show(name, *args):
    if name in ("Metric", "IoParadigm"):
        n = 2 if name == "Metric" else 3
        args = *args[:-n], *zip(*args[-n:])
    if name != "MappingTable":
        print(name.upper(), *flat(args))

def event(name, location, time, position, data, attributes, *args):
    show(name, *args)
    show("at", time, [list(flat(o.AttributeList_PopAttribute(attributes))) for _ in range(o.AttributeList_GetNumberOfElements(attributes))])

def callbacks(family, handle):
    made = getattr(o, family + "Callbacks_New")()
    for setter in dir(o):
        if m := re.fullmatch(family + r"Callbacks_Set(\w+)Callback", setter):
            kept.append(lambda *args, name=m[1]: handle(name, *args))
            getattr(o, setter)(made, kept[-1])
    return made

kept, definition = [], lambda name, data, *args: show(name, *args)
r = o.Reader_Open(sys.argv[1])
o.Reader_SetSerialCollectiveCallbacks(r)
defs = o.Reader_GetGlobalDefReader(r)
o.Reader_RegisterGlobalDefCallbacks(r, defs, callbacks("GlobalDefReader", definition), None)
o.Reader_ReadAllGlobalDefinitions(r, defs)
o.Reader_OpenDefFiles(r)
o.Reader_OpenEvtFiles(r)
defs, events = o.Reader_GetDefReader(r, 1), o.Reader_GetEvtReader(r, 0)
o.Reader_RegisterDefCallbacks(r, defs, callbacks("DefReader", definition), None)
o.Reader_ReadAllLocalDefinitions(r, defs)
o.Reader_RegisterEvtCallbacks(r, events, callbacks("EvtReader", event), None)
o.Reader_ReadAllLocalEvents(r, events)
`

func TestEveryKindAsPythonSeesIt(t *testing.T) {
	w, _ := withLocalDefinitions(t)
	r := w.Finish()
	local, err := r.LocalDefinitions(1)
	otf2test.Must(t, err)
	var want []string
	add := func(kind string, values ...any) {
		for _, v := range leaves(values) {
			switch v.(type) {
			case string, float64:
				kind += fmt.Sprint(" ", v)
			default:
				kind += fmt.Sprintf(" %d", v)
			}
		}
		want = append(want, kind)
	}
	for _, record := range otf2.Records(&r.Definitions) {
		add(kindOf(record), record)
	}
	for _, offset := range local.ClockOffsets {
		add(kindOf(offset), offset)
	}
	for _, record := range otf2.Records(local.Others) {
		add(kindOf(record), record)
	}
	for _, e := range otf2test.Events(t, r, 0) {
		add(kindOf(e.Record), e.Record)
		add("AT", e.Time, e.Attributes)
	}
	got := strings.Split(strings.TrimSuffix(otf2test.Python(t, "-c", dump, w.Anchor), "\n"), "\n")
	for i := range min(len(got), len(want)) {
		wantEqual(t, fmt.Sprint("line ", i), got[i], want[i])
	}
	wantEqual(t, "lines", len(got), len(want))
}
