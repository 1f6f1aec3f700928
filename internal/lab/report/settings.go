package report

import (
	"maps"
	"slices"
)

// ownParameters returns the settings of the rows' outside strategies. One that has
// the name of a parameter of ours gets a prefix.
func ownParameters(rows []Row) (list []parameter) {
	names := map[string]float64{}
	for _, row := range rows {
		maps.Copy(names, row.Params)
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		p := parameter{key: name, own: true, number: func(r Row) figure {
			if value, ok := r.Params[name]; ok {
				return figure(value)
			}
			return unknown
		}}
		if slices.ContainsFunc(parametersWith(nil), func(ours parameter) bool { return ours.key == name }) {
			p.key = "param_" + name
		}
		list = append(list, p)
	}
	return list
}

// params returns an outside strategy's settings, under their own names.
func (r Row) params() (fields record) {
	for _, name := range slices.Sorted(maps.Keys(r.Params)) {
		fields = append(fields, numberField(name, figure(r.Params[name])))
	}
	return fields
}
