package generate

// anywhere draws a row's columns independently from [0, width).
func anywhere(source Source, width int) func(int, []int32) bool {
	return func(row int, columns []int32) bool {
		random := source.numbered(row)
		for i := range columns {
			columns[i] = int32(random.Below(i, width))
		}
		return false
	}
}

func uniform(s Spec, source Source) pattern {
	return pattern{func(int) int { return s.Degree }, anywhere(source, s.rows())}
}

// banded fills the K diagonals nearest the main one.
func banded(s Spec, _ Source) pattern {
	first := func(row int) int { return max(row-s.Degree/2, 0) }
	return pattern{
		degree: func(row int) int { return min(row-s.Degree/2+s.Degree, s.rows()) - first(row) },
		draw: func(row int, columns []int32) bool {
			start := first(row)
			for i := range columns {
				columns[i] = int32(start + i)
			}
			return true
		},
	}
}

// hub gives the middle row half of the entries, one in each pair of columns,
// and deals the rest out evenly.
func hub(s Spec, source Source) pattern {
	middle, half, others := s.rows()/2, s.draws()/2, s.rows()-1
	drawOther := anywhere(source, s.draws())
	return pattern{
		degree: func(row int) int {
			if row == middle {
				return half
			}
			if row > middle {
				row--
			}
			return half*(row+1)/others - half*row/others
		},
		draw: func(row int, columns []int32) bool {
			if row != middle {
				return drawOther(row, columns)
			}
			random := source.numbered(row)
			for i := range columns {
				columns[i] = int32(2*i + random.Below(i, 2))
			}
			return true
		},
	}
}

// hollow gives the entries of every hundred rows to a random one of them.
func hollow(s Spec, source Source) pattern {
	const group = 100
	choice := source.Named("rows")
	return pattern{
		degree: func(row int) int {
			size := min(group, s.rows()-row/group*group)
			if row%group != choice.Below(row/group, size) {
				return 0
			}
			return size * s.Degree
		},
		draw: anywhere(source, s.rows()),
	}
}
